import type { Delivery, DeliveryFilter, Inbox, State } from "@querying-webhooks/core";
import { Command } from "commander";
import { requireDelivery, withInbox } from "./open-inbox.ts";
import { addFilterOptions, type FilterOptions, toFilter } from "./options/filter.ts";
import { type JsonOption, jsonOption } from "./options/shared.ts";
import { deliveries, eitherOf } from "./terminal/format.ts";
import { print, printJson } from "./terminal/output.ts";
import { withProgress } from "./terminal/progress.ts";

/** What tells `replay` from `discard`. */
export interface Mending {
  verb: "replay" | "discard";
  /** The states that it applies to. */
  states: readonly State[];
  /** Follows the count, for a person. */
  aftermath: string;
  /** Turns a filter into what is acted on. It may ask, and throw if the answer is no. */
  select?(inbox: Inbox, filter: DeliveryFilter, command: Command): Promise<DeliveryFilter | { ids: number[] }>;
}

/** A command that changes deliveries, chosen by their task ids or by a filter. */
export function mendingCommand(mending: Mending): Command {
  const { verb, states, aftermath, select } = mending;
  return addFilterOptions(new Command(verb).argument("[id...]", "task ids"), states)
    .addOption(jsonOption())
    .action(async (taskIds: string[], options: FilterOptions & JsonOption, command: Command) => {
      const given = toFilter(options);
      const hasFilter = Object.values(given).some((value) => value !== undefined);
      if (hasFilter && taskIds.length > 0) throw new Error(`Give ${verb} either task ids or a filter, not both.`);
      if (!hasFilter && taskIds.length === 0) {
        throw new Error(`Say what to ${verb}: a task id, or a filter such as --state dead.`);
      }
      const filter = { ...given, state: given.state ?? "dead" };

      await withInbox(command, async (inbox) => {
        const selector = hasFilter
          ? ((await select?.(inbox, filter, command)) ?? filter)
          : { ids: await idsOf(inbox, taskIds, mending) };
        const count = await withProgress("Working through the deliveries", () => inbox[verb](selector));
        if (count === 0 && !hasFilter) throw new Error(`Nothing was ${verb}ed: its state changed meanwhile.`);

        if (options.json) await printJson({ [`${verb}ed`]: count });
        else if (count === 0) await print(`0 deliveries ${verb}ed: no ${filter.state} delivery matches.`);
        else await print(`${deliveries(count)} ${verb}ed. ${aftermath}`);
      });
    });
}

/** Checks them all first, so that one bad id changes nothing. */
async function idsOf(inbox: Inbox, taskIds: string[], mending: Mending): Promise<number[]> {
  const ids = [];
  for (const taskId of taskIds) {
    const delivery = await requireDelivery(inbox, taskId);
    const obstacle = obstacleTo(mending, delivery);
    if (obstacle) throw new Error(`Cannot ${mending.verb} ${taskId}: ${obstacle}.`);
    ids.push(delivery.id);
  }
  return ids;
}

function obstacleTo({ verb, states }: Mending, { state, payload }: Delivery): string | undefined {
  if (!states.includes(state)) return `it is ${state}, and only ${eitherOf(states)} deliveries can be ${verb}ed`;
  return verb === "replay" && payload === undefined ? "its payload has been pruned (see retentionMs)" : undefined;
}
