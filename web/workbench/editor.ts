// CodeMirror, which loads only when an editor is first opened.

import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { StreamLanguage, indentUnit } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";

export class Editor {
  #view: EditorView;
  #extensions;

  /** `onEdit` hears only of what the reader types. */
  constructor(parent: HTMLElement, language: "python" | "toml", label: string, onEdit: (text: string) => void) {
    this.#extensions = [
      basicSetup,
      language === "python"
        ? [python(), indentUnit.of("    "), keymap.of([indentWithTab])]
        : StreamLanguage.define(toml),
      lintGutter(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onEdit(update.state.doc.toString());
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
  }

  /** Another text, with a history of its own. */
  show(text: string) {
    if (text === this.#view.state.doc.toString()) return;
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
  }

  /** Replaces the text as if the reader had, so that it can be undone. */
  type(text: string) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  /** Marks a line with what is wrong there. With no line, it takes the mark away. */
  mark(number: number | undefined, message: string) {
    const { state } = this.#view;
    const lines = number ? [state.doc.line(Math.min(number, state.doc.lines))] : [];
    const marks = lines.map(({ from, to }) => ({ from, to, message, severity: "error" as const }));
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  scrollTo(number: number) {
    const { doc } = this.#view.state;
    this.#view.dispatch({
      effects: EditorView.scrollIntoView(doc.line(Math.min(number, doc.lines)).from, { y: "center" }),
    });
  }
}
