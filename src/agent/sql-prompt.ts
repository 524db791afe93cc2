import { describeTables } from '../introspect/describe/create-tables.ts';
import { describeEarlierSql, subjectOf } from './earlier.ts';
import type { Task } from './types.ts';

const INSTRUCTIONS = `You answer questions by writing one DuckDB SQL query over these tables.`;
const RULES = `Reply with only the query, in a \`\`\`sql block. Use only the tables and columns above. Keep it simple: select only what is asked for, and add no condition that the question does not state.
For relative dates, use current_date.
If no column holds what is asked, or the question is unclear, write no SQL and say why in one sentence.`;

/** The prompt for `output: sql`. It is short, and looks like the text-to-SQL tasks that small models are trained on. */
export function sqlPrompt(task: Task, tokens: number): { system: string; user: string } {
  const { catalogs, question, earlier } = task;
  const system = [INSTRUCTIONS, describeTables(catalogs, subjectOf(task), tokens), RULES].join('\n\n');
  // Told today's date, a small model adds conditions on it that nobody asked for.
  return { system, user: earlier ? `${describeEarlierSql(earlier)} ${question}` : question };
}
