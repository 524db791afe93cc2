import type { Random } from 'fast-check';

/** Each table's integer columns, and the values that are tried in its other ones. */
const TABLES = {
  customers: { numbers: ['id', 'referrer_id'], texts: { tier: ['basic', 'gold', 'none'], name: ['ada', 'a'] } },
  orders: { numbers: ['id', 'customer_id', 'total'], texts: { state: ['open', 'closed', 'all'] } },
  notes: { numbers: ['id', 'customer_id', 'stars'], texts: {} },
};
const JOINS = [',', 'JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN', 'SEMI JOIN', 'ANTI JOIN', 'ASOF JOIN'];

type Kind = keyof typeof TABLES;
interface Source {
  readonly alias: string;
  readonly kind: Kind;
}

/**
 * A SELECT over the shop's tables. `«a¦b»` marks where Sluice is given `a` and plain DuckDB, which has every row in
 * ordinary tables, is given `b`.
 */
export function randomSelect(random: Random): string {
  const pick = <T>(items: readonly T[]) => items[random.nextInt(0, items.length - 1)] as T;
  const sometimes = (percent: number) => random.nextInt(1, 100) <= percent;
  const ctes: { name: string; kind: Kind; sql: string }[] = [];
  let aliases = 0;

  const number = ({ alias, kind }: Source) => `${alias}.${pick(TABLES[kind].numbers)}`;
  /** Columns that only one table has may go without their alias. */
  function column(source: Source, name: string, visible: readonly Source[]): string {
    const isOwn =
      !['id', 'customer_id'].includes(name) && visible.filter(({ kind }) => kind === source.kind).length === 1;
    return isOwn && sometimes(40) ? name : `${source.alias}.${name}`;
  }

  function condition(own: readonly Source[], outer: readonly Source[], depth: number): string {
    const [source, visible] = [pick(own), [...own, ...outer]];
    const numeric = column(source, pick(TABLES[source.kind].numbers), visible);
    const again = () => condition(own, outer, depth + 1);
    const equalsText = () => {
      const [name, values] = pick<[string, string[]] | []>(Object.entries<string[]>(TABLES[source.kind].texts)) ?? [];
      return name && values ? `${column(source, name, visible)} = '${pick(values)}'` : `${numeric} = $n`;
    };
    const simple = [
      () => `${numeric} = ${random.nextInt(0, 9)}`,
      () => `${random.nextInt(0, 25)} = ${numeric}`,
      () => `${numeric} ${pick(['<', '>', '<>'])} ${random.nextInt(0, 9)}`,
      () => `${numeric} ${pick(['IN (1, 3, 8)', 'IN $ids', 'IS NULL', 'IS NOT NULL', '= $n'])}`,
      () => `${numeric} = ${number(pick(visible))}`,
      equalsText,
      equalsText,
    ];
    const nested = [
      () => `${again()} AND ${again()}`,
      () => `${again()} AND ${again()}`,
      () => `(${again()} OR ${again()})`,
      () => `NOT (${again()})`,
      () => `${pick(['', 'NOT '])}EXISTS (${query(visible, depth + 2, () => '1')})`,
      () => `${numeric} ${pick(['', 'NOT '])}IN (${query([], depth + 2, (inner) => number(pick(inner)))})`,
      () => `${numeric} = (${query(visible, depth + 2, (inner) => `min(${number(pick(inner))})`)})`,
    ];
    return pick(depth < 2 && sometimes(55) ? nested : simple)();
  }

  /** `left` is what it may refer to. `needs` is a condition without which it is no table. */
  function relation(left: readonly Source[], depth: number): Source & { sql: string; needs?: string } {
    const alias = `t${++aliases}`;
    const kind = pick(['customers', 'orders'] as const);
    const form = random.nextInt(1, 100);
    if (form <= 30) {
      const key = left.length > 0 ? number(pick(left)) : pick(['2', '$n', '1 + 2']);
      const value = left.length > 0 && sometimes(20) ? `coalesce(${key}, 2)` : key;
      const [name, call, truth] = pick([
        ['notes', `shop.customers_notes(id := ${value})`, 'notes z'],
        ['orders', `orders(customer_id := ${value})`, 'orders z'],
      ] as const);
      return { alias, kind: name, sql: `«${call}¦(SELECT * FROM ${truth} WHERE z.customer_id = ${value})» ${alias}` };
    }
    if (form <= 42) {
      const key = left.length > 0 ? `= ${number(pick(left))}` : pick(['= 3', 'IN (1, 2)', 'IN $ids']);
      return { alias, kind: 'notes', sql: `«customers_notes¦notes» ${alias}`, needs: `${alias}.customer_id ${key}` };
    }
    if (form <= 62 && depth < 2) {
      const inner = { alias: `t${++aliases}`, kind };
      const tail = pick(['', '', 'ORDER BY id DESC LIMIT 3', 'QUALIFY row_number() OVER (ORDER BY id) < 4']);
      const sql = `SELECT * FROM ${kind} ${inner.alias} WHERE ${condition([inner], [], depth + 1)} ${tail}`;
      if (sometimes(50)) return { alias, kind, sql: `(${sql}) ${alias}` };
      const cte = ctes.find((each) => each.kind === kind) ?? { name: `c${aliases}`, kind, sql };
      if (!ctes.includes(cte)) ctes.push(cte);
      return { alias, kind, sql: `${cte.name} ${alias}` };
    }
    return { alias, kind, sql: `«${pick(['', 'shop.', 'shop.api_v1_'])}¦»${kind} ${alias}` };
  }

  function query(outer: readonly Source[], depth: number, selected: (own: readonly Source[]) => string): string {
    const first = relation(outer, depth);
    const own: Source[] = [first];
    const where = first.needs ? [first.needs] : [];
    let from = first.sql;
    for (let joins = random.nextInt(0, depth === 0 ? 2 : 1); joins > 0; joins--) {
      const isPlain = where.length === 0 && !from.includes('z.customer_id = t');
      const join = pick(JOINS.filter((each) => isPlain || !/RIGHT|FULL|ASOF/.test(each)));
      const isWhole = /FULL|ASOF|RIGHT/.test(join);
      const whole = { alias: `t${++aliases}`, kind: 'customers', needs: undefined } as const;
      const next = isWhole ? { ...whole, sql: `customers ${whole.alias}` } : relation(own, depth);
      const link =
        join === 'ASOF JOIN' ? `${number(pick(own))} >= ${next.alias}.id` : `${number(next)} = ${number(pick(own))}`;
      const extra = join !== 'ASOF JOIN' && sometimes(40) ? [condition([...own, next], [], 2)] : [];
      const on = [next.needs ?? (next.sql.includes(':=') ? 'true' : link), ...extra].join(' AND ');
      if (join === ',') where.push(on);
      from += join === ',' ? `${joins === 1 ? ',' : ' CROSS JOIN'} ${next.sql}` : ` ${join} ${next.sql} ON ${on}`;
      if (!/SEMI|ANTI/.test(join)) own.push(next);
    }
    if (sometimes(80)) where.push(condition(own, outer, depth));
    return `SELECT ${selected(own)} FROM ${from}${where.length > 0 ? ` WHERE ${where.join(' AND ')}` : ''}`;
  }

  const select = query([], 0, (own) =>
    pick([
      () => '*',
      () => own.map(number).join(', '),
      () => `count(*), sum(${number(pick(own))})`,
      () => `${number(pick(own))}, (${query(own, 2, () => 'count(*)')})`,
    ])(),
  );
  return ctes.length > 0 ? `WITH ${ctes.map(({ name, sql }) => `${name} AS (${sql})`).join(', ')} ${select}` : select;
}
