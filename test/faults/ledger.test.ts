import { setTimeout } from "node:timers/promises";
import { postgresPlace } from "../support/places.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { findProgram } from "../support/programs.ts";
import { runLedger } from "./ledger.ts";
import { test } from "./rig.ts";

function expectNoFaults(expect, { faults, acknowledged, interrupted }) {
  expect(faults).toEqual({ lost: [], repeated: [], unfinished: [], corruption: [], crashes: [] });
  // Otherwise the kills met nothing, and the run proves nothing.
  expect(acknowledged).toBeGreaterThan(0);
  expect(interrupted).toBeGreaterThan(0);
}

test.concurrent("every 200 ends as one row while two hosts on one file are killed", async ({ rig, expect }) => {
  expectNoFaults(expect, await runLedger({ place: rig.place, hostCount: 2, kills: 16, seed: 1 }));
});

test
  .skipIf(!findProgram("initdb"))
  .concurrent(
    "every 200 ends as one row while three hosts are killed and their Postgres crashes",
    async ({ expect, onTestFinished }) => {
      // With these settings, a crash loses any recent commit that did not ask for durability itself.
      const server = await startPostgres({ synchronous_commit: "off", wal_writer_delay: "10s" });
      onTestFinished(server.remove);
      const afterKill = async (count) => {
        if (count !== 5) return;
        await server.crash();
        await setTimeout(500);
        await server.start();
      };

      const result = await runLedger({ place: postgresPlace(server.url), hostCount: 3, kills: 15, seed: 2, afterKill });

      expectNoFaults(expect, result);
    },
  );
