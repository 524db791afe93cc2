import { SluiceError } from '../../errors.ts';
import { nodesIn, type SyntaxNode, walk } from './syntax-tree.ts';

const QUERIES = new Set(['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE']);
export const TABLE_FUNCTIONS = ['unnest', 'range', 'generate_series', 'json_each', 'json_tree'];
/** Functions that read the catalog or the settings, plan other SQL, or leave a mark on the database. */
const BLOCKED_FUNCTIONS =
  /^(pg_(?!typeof|size_pretty).*|duckdb_.*|current_setting|current_query|getenv|getvariable|nextval|currval|setval|setseed|write_log|sleep_ms|format_type|get_block_size|json_serialize_plan|json_(de)?serialize_sql)$/;

/** Refuses anything but one SELECT that keeps to its tables. Before it runs, `tableRefusal` must pass it too. */
export function guard(statements: readonly SyntaxNode[]): void {
  if (statements.length === 0) throw new SluiceError('sql_error', 'The SQL is empty. Write one SELECT.');
  if (statements.length > 1) throw notOneSelect();
  walk(statements, (node) => {
    const type = typeof node.type === 'string' ? node.type : '';
    const name = node.function_name?.toLowerCase();
    if (type.endsWith('_NODE') && !QUERIES.has(type)) throw notOneSelect();
    if (name !== undefined && BLOCKED_FUNCTIONS.test(name)) throw blocked(`The function ${name} is not allowed.`);
    if (type === 'SHOW_REF' && !node.query) throw blocked('SHOW is not allowed. Use DESCRIBE SELECT * FROM a table.');
  });
}

/** The error for SQL that reads anything but tables by bare name. `runSelect` checks that those are the query's own. */
export function tableRefusal(statement: SyntaxNode): SluiceError | undefined {
  for (const node of nodesIn(statement)) {
    const { type } = node;
    if (type === 'TABLE_FUNCTION' && !TABLE_FUNCTIONS.includes(node.function?.function_name?.toLowerCase() ?? '')) {
      return blocked(
        `The table function ${node.function?.function_name} is not allowed. SQL can read the APIs' tables, the steps' tables and ${TABLE_FUNCTIONS.join(', ')}.`,
      );
    }
    const path = node.qualified_name?.path ?? [];
    if (type === 'BASE_TABLE' && (path.length > 1 || /[./\\:]/.test(node.table_name ?? ''))) {
      return blocked(`"${path.join('.')}" is not allowed. SQL can read only the APIs' tables and the steps' tables.`);
    }
  }
  return undefined;
}

export function notOneSelect(sql = ''): SluiceError {
  const pivot = /\bpivot\b/i.test(sql) ? " PIVOT needs its values listed: ON column IN ('a', 'b')." : '';
  return blocked(`Only one SELECT statement is allowed.${pivot}`);
}

function blocked(message: string): SluiceError {
  return new SluiceError('blocked', message);
}
