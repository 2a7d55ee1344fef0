import type { Batch, BatchTask } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { useQuery } from "../app/live.ts";
import { href, type ViewProps } from "../app/route.ts";
import { Badge } from "../parts/badge.tsx";
import { Chips } from "../parts/chips.tsx";
import { Empty } from "../parts/empty.tsx";
import { clip } from "../parts/format.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Pager } from "../parts/pager.tsx";
import { TASK_STATE_NAMES } from "../parts/states.ts";

const WAITS = { send: "Waiting to be sent", result: "Waiting for its result", callback: "Waiting for its callback" };

export function Members({ batch, params }: ViewProps & { batch: Batch }): JSX.Element {
  const { state = "", cursor } = params;
  const query = useQuery("tasks", { batchId: batch.id, state, cursor });
  const states = TASK_STATE_NAMES.filter((name) => batch[name] > 0 || name === state);
  const choices = states.map((value) => ({ value, label: value, total: batch[value] }));
  return (
    <>
      <Chips
        label="Tasks by state"
        current={state}
        choices={[{ value: "", label: "all", total: batch.total }, ...choices]}
        hrefOf={(state) => href("batch", { id: batch.id, state })}
      />
      <Loaded query={query}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 ? (
              <Empty title="No such tasks">Choose another state above.</Empty>
            ) : (
              <div class="card flush">
                <table>
                  <thead>
                    <tr>
                      <th class="state">State</th>
                      <th>Task</th>
                      <th class="engine wide">Engine</th>
                      <th class="wide">Context</th>
                    </tr>
                  </thead>
                  <tbody>{items.map(row)}</tbody>
                </table>
              </div>
            )}
            <Pager view="batch" params={params} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

function row(task: BatchTask): JSX.Element {
  const name = task.idempotencyKey ?? task.taskId ?? "";
  const reason = task.reason && [task.reason.code, task.reason.message].filter(Boolean).join(": ");
  const why = reason ?? (task.waitingFor && WAITS[task.waitingFor]);
  return (
    <tr key={name}>
      <td>
        <Badge state={task.state} />
      </td>
      <td>
        {task.deliveryId === null ? (
          <span class="code">{clip(name)}</span>
        ) : (
          <a class="code" href={href("delivery", { id: task.deliveryId })}>
            {clip(name)}
          </a>
        )}
        {why && <small class="whole">{clip(why, 500)}</small>}
      </td>
      <td class="wide">{task.taskType}</td>
      <td class="wide muted code">{clip(JSON.stringify(task.context) ?? "")}</td>
    </tr>
  );
}
