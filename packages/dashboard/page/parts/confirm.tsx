import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  question: string;
  consequence: string;
  verb: string;
  isDangerous: boolean;
  onAnswer(isConfirmed: boolean): void;
}

export function Confirm({ question, consequence, verb, isDangerous, onAnswer }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={question} onClose={(event) => onAnswer(event.currentTarget.returnValue === "yes")}>
      <h2>{question}</h2>
      <p>{consequence}</p>
      <div class="actions">
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class={isDangerous ? "danger" : "primary"} onClick={() => dialog.current?.close("yes")}>
          {verb}
        </button>
      </div>
    </dialog>
  );
}
