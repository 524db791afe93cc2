import { setTimeout as sleep } from 'node:timers/promises';

const ATTEMPTS = 100;

/** Creates something through Gitea's API, as `author` or else as the token's owner, and gives its id if it has one. */
export type GiteaPost = (path: string, body: object, author?: string, method?: string) => Promise<number>;

export function giteaPost(url: string, token: string): GiteaPost {
  return async (path, body, author, method = 'POST') => {
    const headers = {
      authorization: `token ${token}`,
      'content-type': 'application/json',
      ...(author && { sudo: author }),
    };
    for (let attempt = 1; ; attempt++) {
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (response.ok) return JSON.parse(text || '{}').id;
      // Gitea refuses a merge until it has checked the pull request in the background.
      const isEarly = text.includes('try again later') && attempt < ATTEMPTS;
      if (!isEarly) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
      await sleep(200);
    }
  };
}
