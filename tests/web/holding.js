// Delays the jobs that sessionStorage's `held` names, on their way to the server or a Web Worker.
window.heldCount = 0;

async function released(job, signal) {
  const isHeld = () => sessionStorage.getItem("held")?.split(" ").includes(job);
  if (isHeld()) heldCount++;
  while (isHeld() && !signal?.aborted) await new Promise((resolve) => setTimeout(resolve, 20));
}

const send = fetch;
window.fetch = async (address, options) => {
  await released(String(address).replace("api/", ""), options?.signal);
  return send(address, options);
};

const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message) {
  released(message.job).then(() => post.call(this, message));
};
