// The link of a packet. The class is in the page, and drafts stay drafts until `pgmcourse mark --merge` takes their file.

window.MathJax = {
  tex: {
    inlineMath: [
      ["$", "$"],
      ["\\(", "\\)"],
    ],
  },
  startup: { typeset: false },
  svg: { fontCache: "none" },
  options: { enableMenu: false },
};

/** The same as `checksum` in packet.py. */
async function checksum({ course, assignment, marker, changes }) {
  const sortedKeys = [...new Set(changes.flatMap((change) => Object.keys({ ...change, ...change.mark })))].sort();
  const digest = await crypto.subtle.digest(
    "SHA-256",
    new TextEncoder().encode(JSON.stringify([course, assignment, marker, changes], sortedKeys)),
  );
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

const link = {
  editsRubrics: false,
  comments: start.comments,
  written: shelf.get("written") ?? 0, // the last state that went into a file

  begin() {
    for (const button of document.querySelectorAll(".offline")) button.hidden = false;
    $("names").hidden = !start.students.some((student) => student.name);
    $("upload").addEventListener("change", (event) =>
      this.open(event.target.files[0]).finally(() => (event.target.value = "")),
    );
    Object.assign(actions, { download: () => this.save(), upload: () => $("upload").click() });
    addEventListener("storage", () => {
      drafts.load(); // from another tab of this packet
      this.written = shelf.get("written") ?? 0;
      draw();
    });
    takeIn(start);
    settle();
  },

  changed() {},
  unwritten: () => drafts.all.filter((draft) => draft.state > link.written).length,
  atRisk: () => shelf.broken && link.unwritten() > 0,

  status() {
    const unwritten = this.unwritten();
    if (!unwritten) return ["good", drafts.all.length ? "✓ All in your saved file" : "Nothing to save yet"];
    if (shelf.broken)
      return ["bad", `This browser keeps nothing. Save your ${counted(unwritten, "mark")} before you leave`];
    return ["part", `Kept in this browser; ${unwritten} to save`];
  },

  work(student) {
    const { answers, outputs } = start.work[student.key];
    return { answers, outputs: outputs.map((output) => ({ ...output, html: start.outputs[output.stored] })) };
  },

  /** The course's renderer drew the comments that came along. */
  async preview(text) {
    const drawn = start.comments.find(([, comment]) => comment === text);
    return drawn ? cleaned(drawn[2]) : drawnHere(text);
  },

  async save() {
    if (!marker()) {
      $("marker").focus();
      return say("First type your name, at the top.");
    }
    const changes = [...drafts.byAnswer.values()].map((all) => drafts.plain(all.at(-1)));
    const file = {
      format: start.format,
      course: start.course,
      assignment: start.assignment,
      marker: marker(),
      changes,
    };
    file.check = await checksum(file);
    const href = URL.createObjectURL(new Blob([JSON.stringify(file)], { type: "application/json" }));
    const download = `${start.assignment}-${marker().replace(/[^\p{L}\p{N}]+/gu, "-")}.marks.json`;
    element("a", { href, download }).click();
    shelf.set("written", (this.written = Math.max(0, ...changes.map((change) => change.state))));
    say(`Send ${download}, from your downloads, to the instructor.`, "soft");
    draw();
  },

  /** To go on in another browser. */
  async open(picked) {
    try {
      const file = JSON.parse(await picked.text());
      if (file.format !== start.format || file.check !== (await checksum(file))) throw new Error();
      if (file.course !== start.course || file.assignment !== start.assignment)
        return say("Those marks are of another assignment.");
      const ours = file.changes.filter((change) => start.work[change.student]?.answers[change.question]);
      for (const change of ours) drafts.adopt(change);
      if (!marker()) shelf.set("marker", ($("marker").value = file.marker));
      show(state.open[0]);
      say(
        `${ours.length} of the file's ${counted(file.changes.length, "mark")} belong to this packet, and are now here.`,
        "soft",
      );
    } catch {
      say("That is not a whole file of marks.");
    }
  },
};
