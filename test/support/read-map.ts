const TOKEN = /"(?:[^"\\]|\\.)*"|[()[\] ]|[^"()[\] ]+/g;

/** The GET paths and query fields of a prompt's maps, each with its `?name` marks, read as the prompt says to. */
export function entriesInMap(prompt: string): string[] {
  const entries: string[] = [];
  for (const [, tree = ''] of prompt.matchAll(/^(?:GET|query): (.*)$/gm)) {
    const prefixes = [''];
    let name = '';
    for (const token of [...(tree.match(TOKEN) ?? []), ' ']) {
      if (!'()[] '.includes(token)) {
        name += token.startsWith('"') ? JSON.parse(token) : token;
        continue;
      }
      const entry = `${prefixes.at(-1)}/${name}`;
      if (name && token !== '(' && !name.includes('…')) entries.push(entry);
      if (token === '(' || token === '[') prefixes.push(withoutMarks(entry));
      if (token === ')' || token === ']') prefixes.pop();
      name = '';
    }
  }
  return entries;
}

export function withoutMarks(entry: string): string {
  return entry.replace(/\?.*/, '');
}
