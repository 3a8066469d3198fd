// Lets a test's pages use the real Web Workers of one tab that stays open, at /blank.html.
const channel = new BroadcastChannel("workers");

if (location.pathname === "/blank.html") {
  const workers = new Set();
  channel.onmessage = ({ data: { id, address, message } }) => {
    let worker = [...workers].find((each) => each.user === (message ? null : id));
    if (!message) return workers.delete(worker) && worker.terminate();
    workers.add((worker ??= new Worker(address)));
    worker.user = id;
    worker.onmessage = ({ data }) => {
      if (data.reply) worker.user = null;
      channel.postMessage({ to: id, data });
    };
    worker.postMessage(message);
  };
} else {
  window.Worker = class {
    id = Math.random();
    constructor(address) {
      this.address = String(address);
      channel.addEventListener(
        "message",
        ({ data }) => data.to === this.id && this.onmessage(data),
      );
    }
    postMessage(message) {
      channel.postMessage({ id: this.id, address: this.address, message });
    }
    terminate() {
      channel.postMessage({ id: this.id });
    }
  };
}
