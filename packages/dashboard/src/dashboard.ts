import type { Inbox } from "@querying-webhooks/core";
import { internalsOf, type Reply } from "@querying-webhooks/core/internal";
import { actions, queries } from "./api.ts";
import { assets, page } from "./assets.ts";
import { isSameOrigin, passwordCheck } from "./guard.ts";
import { METRICS_TYPE, metrics } from "./metrics.ts";
import { type DashboardOptions, passwordOf } from "./options.ts";
import { BadRequest, failureReply, jsonReply, refusal, reply } from "./replies.ts";

/** A request, as an adapter translates it. No body is ever read, so a body parser changes nothing. */
export interface DashboardRequest {
  method: string | undefined;
  /** A path or a URL, with its query. */
  target: string;
  host: string | undefined;
  header(name: string): string | undefined;
}

/**
 * Makes every HTTP decision. The query names an asset or an API call, so each is at the page's own path, and neither
 * side needs to know the prefix, a proxy's rewriting or whether there is a trailing slash. It never rejects.
 */
export function createDashboard(
  inbox: Inbox<unknown, unknown>,
  options: DashboardOptions,
): (request: DashboardRequest) => Promise<Reply> {
  const internals = internalsOf(inbox);
  const redact = (text: string): string => internals.redact(text);
  const hasPassword = passwordCheck(passwordOf(options));

  async function route(request: DashboardRequest): Promise<Reply> {
    if (!hasPassword(request.header("authorization"))) {
      return refusal(401, "Sign in with any user name and the dashboard's password.", {
        "www-authenticate": 'Basic realm="querying-webhooks", charset="UTF-8"',
      });
    }
    const isRead = request.method === "GET" || request.method === "HEAD";
    if (!isRead && !isSameOrigin(request)) {
      return refusal(403, "A change must come from the dashboard's own origin, shown by Sec-Fetch-Site or Origin.");
    }

    const [path = "", ...query] = request.target.split("?");
    const { api, ...params } = Object.fromEntries(new URLSearchParams(query.join("?")));
    const isAction = api !== undefined && Object.hasOwn(actions, api);
    if (isAction ? request.method !== "POST" : !isRead) {
      const allow = isAction ? "POST" : "GET, HEAD";
      return refusal(405, `This address takes only ${allow}.`, { allow });
    }

    if (api !== undefined) {
      const call = choose({ ...queries, ...actions }, "api", api);
      // A stored secret can be redacted only once it has been read.
      await inbox.ready();
      const answer = await call(inbox, params);
      return answer ? jsonReply(answer) : refusal(404, `There is no such ${api}. It may have been pruned.`);
    }
    if (params.asset !== undefined) return choose(assets, "asset", params.asset);
    if (!path.endsWith("/metrics")) return page;
    await inbox.ready();
    return reply(200, METRICS_TYPE, metrics(await inbox.stats(), Date.now(), redact));
  }

  return async (request) => {
    const answer = await route(request).catch(failureReply);
    // The page and its assets hold nothing of the user's, and a secret that is a common word would break them.
    return answer.headers["content-type"] === "application/json" ? { ...answer, body: redact(answer.body) } : answer;
  };
}

function choose<Table extends object>(table: Table, param: string, name: string): Table[keyof Table] {
  if (Object.hasOwn(table, name)) return table[name as keyof Table];
  throw new BadRequest(`${param} must be one of: ${Object.keys(table).join(", ")}.`);
}
