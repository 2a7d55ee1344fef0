import type { JSX } from "preact";
import { useLive } from "../app/live.ts";
import { href, type Params, type Route } from "../app/route.ts";
import { Chips } from "../parts/chips.tsx";
import { clip } from "../parts/format.ts";
import { STATE_NAMES } from "../parts/states.ts";
import { SearchBox } from "./search-box.tsx";

const MAX_ENGINES = 100;

/** The local day of a time, as a date input wants it. */
function dayOf(time = ""): string {
  const date = new Date(time);
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return time && parts.map((part, index) => String(part).padStart(index === 0 ? 4 : 2, "0")).join("-");
}

export function Filters({ filter }: { filter: Route["params"] }): JSX.Element {
  const { counts, creditsByTaskType } = useLive().overview.stats;
  const { state = "", ...others } = filter;
  const changed = (changes: Params): string => href("deliveries", { ...filter, ...changes });
  const go = (changes: Params): void => {
    location.hash = changed(changes);
  };
  // The totals are the whole inbox's, so beside another filter they would mislead.
  const showTotals = Object.keys(others).length === 0;
  const states = STATE_NAMES.map((value) => ({ value, label: value, total: showTotals ? counts[value] : undefined }));

  const select = (label: string, name: string, values: string[]): JSX.Element => (
    <label>
      {label}
      <select value={filter[name] ?? ""} onChange={(event) => go({ [name]: event.currentTarget.value })}>
        <option value="">Any</option>
        {[...new Set([...values, filter[name]])].filter(Boolean).map((value) => (
          <option key={value} value={value}>
            {value}
          </option>
        ))}
      </select>
    </label>
  );

  const day = (label: string, name: string, timeOfDay: string): JSX.Element => (
    <label>
      {label}
      <input
        type="date"
        value={dayOf(filter[name])}
        onChange={(event) => go({ [name]: new Date(`${event.currentTarget.value}T${timeOfDay}`).toJSON() })}
      />
    </label>
  );

  return (
    <>
      <search class="filters">
        <SearchBox search={filter.search ?? ""} onSearch={(search) => go({ search })} />
        {select("Engine", "taskType", Object.keys(creditsByTaskType).sort().slice(0, MAX_ENGINES))}
        {select("Status", "status", ["COMPLETED", "FAILED"])}
        {day("From", "since", "00:00")}
        {day("To", "until", "23:59:59.999")}
      </search>
      <div class="spread">
        <Chips
          label="State"
          current={state}
          choices={[{ value: "", label: "all" }, ...states]}
          hrefOf={(state) => changed({ state })}
        />
        {filter.batchId && (
          <a class="button" href={changed({ batchId: null })} title="Remove this filter">
            Batch {clip(filter.batchId, 30)} ×
          </a>
        )}
      </div>
    </>
  );
}
