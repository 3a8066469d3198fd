// A program's tests: each failure with its explanation, and what no test used.

import { h } from "../shared/dom.js";
import { prose } from "../shared/problems.js";
import { headline, leftOut, linkTo } from "./listing.js";
import { proofTree } from "./proof.js";

const MARKS = { passed: ["holds", "✓"], skipped: ["", "–"] };

export function testResults({ headline: title, tests, coverage }, { goTo }) {
  if (!tests) return null;
  const item = (test) => {
    const [kind, sign] = MARKS[test.status] ?? ["fails", "✕"];
    return h(
      "div.test",
      { "data-status": test.status },
      h(
        "p",
        h(`span.mark.${kind}`, { role: "img", "aria-label": test.status }, sign),
        ` ${test.name} `,
        linkTo(test, goTo),
      ),
      test.status !== "passed" && [
        h("p.aside", prose(test.message)),
        test.steps && proofTree(test.steps, goTo),
        Boolean(test.output) && h("pre.output.code", { tabindex: 0 }, test.output),
      ],
    );
  };
  const unused = (each) => h("p", prose(`No test uses ${each.what} `), linkTo(each, goTo));
  return [
    headline(title),
    coverage && [
      h("p.aside", `The tests use ${coverage.used} of ${coverage.all} rules and rows.`),
      h("div.unused", coverage.unused.items.map(unused)),
      leftOut(coverage.unused),
    ],
    h("div", tests.items.map(item)),
    leftOut(tests),
  ];
}
