import type { JSX } from "preact";
import type { ApiError } from "../app/client.ts";
import { Notice } from "./notice.tsx";

const ADVICE: Record<number, [title: string, advice: string]> = {
  0: ["The app cannot be reached.", "Check that it is running, and your connection. This page keeps trying."],
  400: ["This address is not valid.", "Mend it, or start again from a tab above."],
  401: ["The password was refused.", "Reload the page to sign in again."],
  403: ["The change was refused.", "Behind a proxy, use HTTPS or pass the Host header on unchanged."],
  404: ["Not found.", "Check the address, or search the deliveries."],
};
const STORE_ADVICE = [
  "The inbox's database cannot be used.",
  "Check that it is running, reachable and has disk space, and read the app's log. This page keeps trying.",
] as const;

export function ErrorState({ error }: { error: ApiError }): JSX.Element {
  const [title, advice] = ADVICE[error.status] ?? STORE_ADVICE;
  return (
    <div role="alert">
      <Notice tone="bad" title={title}>
        {advice}
        <span class="cause">{error.message}</span>
      </Notice>
    </div>
  );
}
