import { Command } from "commander";
import { withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseHttpUrl } from "../options/values.ts";
import { printVerbatim } from "../terminal/output.ts";

export const url: Command = new Command("url")
  .description("the URL to give the provider")
  .argument("<base>", "the mount's public URL, such as https://example.com/hooks", parseHttpUrl)
  .addOption(jsonOption())
  .action((base: string, { json }: JsonOption, command: Command) =>
    withInbox(command, async (inbox) => {
      const url = await inbox.url(base);
      // The one output that shows the secret. A parsed URL holds no control character.
      await printVerbatim(`${json ? JSON.stringify({ url }) : url}\n`);
    }),
  );
