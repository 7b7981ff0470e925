// Starts the viewer.

import { HttpBackend } from "./http";

void new HttpBackend().ask("info", {}, new AbortController().signal).then((info) => {
  document.title = info.title;
});
