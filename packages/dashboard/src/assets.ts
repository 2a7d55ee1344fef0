import type { Reply } from "@querying-webhooks/core/internal";
import script from "../page/main.tsx?browser";
import styles from "../page/styles/index.css?browser";
import { reply } from "./replies.ts";

const HTML = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>querying-webhooks</title>
<link rel="icon" href="?asset=icon.svg">
<link rel="stylesheet" href="?asset=page.css">
<script defer src="?asset=page.js"></script>
</head>
<body><noscript>The dashboard needs JavaScript. The querying-webhooks command does the same jobs.</noscript></body>
</html>
`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#3d55d6"/>
<path d="M12 5v8m-3-3 3 3 3-3M6 14v4h12v-4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

export const page: Reply = reply(200, "text/html; charset=utf-8", HTML);

export const assets: Record<string, Reply> = {
  "page.js": reply(200, "text/javascript; charset=utf-8", script),
  "page.css": reply(200, "text/css; charset=utf-8", styles),
  "icon.svg": reply(200, "image/svg+xml", ICON),
};
