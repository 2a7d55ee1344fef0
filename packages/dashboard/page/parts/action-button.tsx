import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Action, type ApiError, apiUrl, request } from "../app/client.ts";
import { useLive } from "../app/live.ts";
import type { Params } from "../app/route.ts";
import { Confirm } from "./confirm.tsx";
import { deliveries } from "./format.ts";
import { focusHeading } from "./heading.tsx";

interface Props {
  action: Action;
  /** `ids`, or a filter. */
  selector: Params;
  /** Follows the verb on the button. */
  suffix?: string;
  /** Follows the verb in the question. Without it, nothing is asked. */
  confirm?: string;
  isPrimary?: boolean;
  onDone?(): void;
}

const WORDS = {
  replay: {
    verb: "Replay",
    past: "Queued",
    consequence: "Callbacks run again with fresh attempts. Whatever an earlier attempt did may be done twice.",
  },
  discard: {
    verb: "Discard",
    past: "Discarded",
    consequence: "No callback will run, and this cannot be undone. A discarded task stays known as seen.",
  },
};

export function ActionButton({ action, selector, suffix = "", confirm, isPrimary, onDone }: Props): JSX.Element {
  const { reload, announce } = useLive();
  // Kept as it was when asked, so that a live update cannot change what is agreed to.
  const [asking, setAsking] = useState<{ what: string; selector: Params }>();
  const [isBusy, setBusy] = useState(false);
  const { verb, past, consequence } = WORDS[action];

  async function act(chosen: Params): Promise<void> {
    setBusy(true);
    try {
      const { count } = await request<Action>(apiUrl(action, chosen), { method: "POST" });
      announce(count > 0 ? `${past} ${deliveries(count)}.` : `Nothing to ${action}: it has moved on, or was pruned.`);
      focusHeading();
      onDone?.();
    } catch (error) {
      announce(`Could not ${action}. ${(error as ApiError).message}`);
    }
    setBusy(false);
    reload();
  }

  return (
    <>
      <button
        type="button"
        class={isPrimary ? "primary" : undefined}
        disabled={isBusy}
        onClick={() => (confirm ? setAsking({ what: confirm, selector }) : act(selector))}
      >
        {verb} {suffix}
      </button>
      {asking && (
        <Confirm
          question={`${verb} ${asking.what}?`}
          consequence={consequence}
          verb={verb}
          isDangerous={action === "discard"}
          onAnswer={(isConfirmed) => {
            setAsking(undefined);
            if (isConfirmed) void act(asking.selector);
          }}
        />
      )}
    </>
  );
}
