import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseBody, readBody } from '../../src/rows/read-body.ts';
import type { RowSet } from '../../src/rows/row-set.ts';
import { SpoolRoot } from '../../src/rows/spool.ts';
import { jsonOf } from '../../src/sources/write-refusal.ts';

const root = new SpoolRoot(2 ** 30);
const spool = root.open();
afterAll(() => root.close());

async function read(body: string | Buffer, contentType: string, size = Infinity) {
  const bytes = Buffer.from(body);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return jsonOf(await readBody(chunks(), { contentType, spool, maxDepth: 20 }));
}

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('CSV', () => {
  const CLEAN = 'id,name,amount\n1,Köln,1200\n2,Bo,12.5\n';
  const TABLE = [
    { id: 1, name: 'Köln', amount: 1200 },
    { id: 2, name: 'Bo', amount: 12.5 },
  ];

  test.each<[string, string | Buffer]>([
    ['decimal commas', 'id;name;amount\n1;Köln;1200\n2;Bo;12,5\n'],
    ['points between thousands', 'id;name;amount\n1;Köln;1.200\n2;Bo;12,50\n'],
    ['commas between thousands', CLEAN.replace('1200', '"1,200"')],
    ['an exponent', CLEAN.replace('1200', '1.2E+03')],
    ['a space after the separator', 'id, name, amount\n1, "Köln", 1200\n2, Bo, 12.5\n'],
    ['a currency sign', 'id,name,amount\n1,Köln,"$1,200.00"\n2,Bo,$12.50\n'],
    ['full-width digits', CLEAN.replace('12.5', '１２．５')],
    ['a row of units', CLEAN.replace('\n', '\n,,EUR\n')],
    ['a total', `${CLEAN}Total,,1212.5\n`],
    ['a title with a comma', `Sales, March\n${CLEAN}`],
    ['a title', `Sales report\n${CLEAN}`],
    ['titles as a spreadsheet saves them', `Sales,,\nExported:,2026-01-02,\n,,\n${CLEAN}`],
    ['a row of only commas', `${CLEAN},,\n,\n`],
    ['sep=;', `sep=;\r\n${CLEAN.replaceAll(',', ';')}`],
    ['mixed line ends', 'id,name,amount\r\n1,Köln,1200\n2,Bo,12.5\r'],
    ['a delimiter at the end of each line', CLEAN.replaceAll('\n', ',\n')],
    ['UTF-16 and tabs', utf16(CLEAN.replaceAll(',', '\t'))],
  ])('with %s is the clean table', async (_, body) => {
    expect(await read(body, 'text/csv')).toEqual(TABLE);
  });

  test.each(['text/plain', 'application/octet-stream', 'application/vnd.ms-excel', ''])(
    'labelled "%s" is a table',
    async (type) => expect(await read(CLEAN, type)).toEqual(TABLE),
  );

  test.each(['Hello, world\nBye, now\n', 'OK,42\n', '12:00:01,123 up\n12:00:02,456 down\n', 'a,b'])(
    'plain text %j stays text',
    async (text) => expect(await read(text, 'text/plain')).toBe(text),
  );

  test.each<[string, object[]]>([
    ['id;Name, first;amount\n1;Doe, J;7\n', [{ id: 1, 'Name, first': 'Doe, J', amount: 7 }]],
    ['amount\n12,5\n7\n', [{ amount: 12.5 }, { amount: 7 }]],
    ['tags\na;b\nc;d\n', [{ tags: 'a;b' }, { tags: 'c;d' }]],
    ['a\t b\t c\n1\t\t 2\n', [{ a: 1, b: null, c: 2 }]],
    ['ip;tel;code\n10.100.200.250;555 123 456;12e34\n', [{ ip: '10.100.200.250', tel: '555 123 456', code: '12e34' }]],
    [
      'a,b,c\n(7.75),(212),$1\n2-,(415),€2\n',
      [
        { a: -7.75, b: '(212)', c: '$1' },
        { a: -2, b: '(415)', c: '€2' },
      ],
    ],
    [
      'firm,n\nShell,5\nTotal,7\n',
      [
        { firm: 'Shell', n: 5 },
        { firm: 'Total', n: 7 },
      ],
    ],
    ['Who,,What,\nid,name,n,m\n1,a,2,3\n', [{ id: 1, name: 'a', n: 2, m: 3 }]],
    ['name,\nAnn,x\n', [{ name: 'Ann', _: 'x' }]],
    [
      'tel,v\n+4930123,1.10\n+1555,n/a\n',
      [
        { tel: '+4930123', v: '1.10' },
        { tel: '+1555', v: 'n/a' },
      ],
    ],
    ['ids,n\n"1,2",1.5\n', [{ ids: '1,2', n: 1.5 }]],
  ])('reads %j', async (body, rows) => {
    expect(await read(body, 'text/csv')).toEqual(rows);
  });

  test.each<[string | Buffer, RegExp]>([
    ['id;n\n1;1,234\n', /"1,234" in the column "n", which may be 1234 or 1\.234/],
    ['id;n\n1;1.234\n', /may be 1\.234 or 1234/],
    ['id;n\n1;1.234\n2;n/a\n', /may be 1\.234 or 1234/],
    ['version;n\n2.1;1.234\n', /may be 1\.234 or 1234/],
    ['id,n\n1,"101,102"\n2,"103,104,105"\n', /may be 101102 or a list/],
    ['id,n\n1,"1,2"\n', /may be 1\.2 or a list/],
    ['id,n\n1,2\n3,4,5\n', /Row 3.*has 3 cells, but the header has 2/],
    ['a,b\nx,y,z,w\np,q,r,1\n', /has 4 cells, but the header has 2/],
    [latin1(CLEAN), /not valid UTF-8/],
    [Buffer.from(CLEAN, 'utf16le'), /UTF-16 with no byte order mark/],
  ])('refuses %j', async (body, message) => {
    await expect(read(body, 'text/csv')).rejects.toThrow(message);
  });

  const AB = 'name,n\na,10\nb,20\n';
  test.each<[string, number, RegExp]>([
    [`${AB}Total (2 rows),30\n`, 2, /left out: "Total \(2 rows\),30"/],
    [`${AB}Total,30\nAverage,15\n,\nExported 2025-01-01,\n`, 2, /left out: .*Average.*Exported/],
    [`${AB}Subtotal,30\nc,4\nSubtotal,4\nTotal,34\n`, 3, /left out/],
    [`${AB}East Total,30\nWest,\nc,4\n`, 4, /left out: "East Total,30"\.$/],
    ['id,name,n\n1,a,10\n2,b,20\n,,30\n', 2, /left out: ",,30"/],
    [`${AB},30\n`, 3, /kept as data/],
    [`${AB}Total Energies,45\nAverage,25\n`, 4, /^$/],
    ['firm,rank,n\nShell,1,9\nBP,2,8\nTotal,3,7\nEni,4,6\n', 4, /kept as data/],
    ['year,sex,n\n2020,M,5\n2020,F,6\n2020,Total,11\n', 3, /kept as data/],
    [`Account,12345\nCurrency,EUR\n\n${AB}`, 2, /left out: "Account,12345", "Currency,EUR"/],
    [`${AB}\nc,pending\nd,1\ne,2\n`, 5, /^$/],
    ['Sales report\namount\n1\n2\n', 2, /left out: "Sales report"/],
    ['Our customers\n\nname\nAnn\nBo\n', 2, /left out: "Our customers"/],
    ['Unit price\nN/A\n1\n2\n', 3, /^$/],
    ['Order ref\nA-1\nB\n12\n13\n', 4, /^$/],
    [`Details,Values\n${AB}`, 3, /"name,n" is a header too/],
    ['1,10\n2,20\n', 1, /that row is missing/],
  ])('%j has %i rows, and says what is in doubt', async (text, count, note) => {
    const { body, untyped } = await parseBody(Readable.from([Buffer.from(text)]), {
      contentType: 'text/csv',
      spool,
      maxDepth: 1,
    });
    expect((body as RowSet).count).toBe(count);
    expect(untyped?.format === 'csv' && untyped.notes.join()).toMatch(note);
  });

  test('under the charset US-ASCII, other bytes must be UTF-8', async () => {
    expect(await read(CLEAN, 'text/csv; charset=us-ascii')).toEqual(TABLE);
    await expect(read(latin1(CLEAN), 'text/csv; charset=us-ascii')).rejects.toThrow(/not valid UTF-8/);
  });

  test('Windows-1252 is read where it is declared, with its euro sign', async () => {
    expect(await read(latin1('a\n\x80 ö\n'), 'text/csv; charset=windows-1252')).toEqual([{ a: '€ ö' }]);
  });
});

describe('XML', () => {
  test.each<[string | Buffer, unknown]>([
    ['<things><thing id="1"><id>a</id></thing></things>', { thing: [{ '@id': 1, id: 'a' }] }],
    ['<a><b><![CDATA[<&amp;>]]> &amp;lt; &#246;&#x1F600;</b></a>', { b: '<&amp;> &lt; ö😀' }],
    ['<x:a xmlns:x="u"><x:b xsi:nil="true"/><x:link>1</x:link><link>2</link></x:a>', { b: null, x_link: 1, link: 2 }],
    ['<a><b><p c="EUR">1.50</p></b><b><p>2</p></b></a>', { b: [{ p: { c: 'EUR', _text: 1.5 } }, { p: { _text: 2 } }] }],
    ['<a><b><tags><tag>x</tag></tags></b><b><tags/></b></a>', { b: [{ tags: ['x'] }, { tags: [] }] }],
    ['<feed><title>t</title><updated>x</updated></feed>', { entry: [], title: 't', updated: 'x' }],
    ['<feed xmlns="http://www.w3.org/2005/Atom"><n>0</n></feed>', { entry: [], n: 0 }],
    ['<feed><id>7</id><value>2</value></feed>', { id: 7, value: 2 }],
    ['<feed><product><n>1</n></product><product><n>2</n></product></feed>', { product: [{ n: 1 }, { n: 2 }] }],
    ['<rss><channel><title>t</title></channel></rss>', { channel: { item: [], title: 't' } }],
    [
      '<rss><channel><title>t</title></channel><item><n>1</n></item></rss>',
      { channel: { title: 't' }, item: [{ n: 1 }] },
    ],
    ['<a><b>one <i>two</i> three</b></a>', { b: { i: 'two', _text: 'one two three' } }],
    ['<a><constructor>x</constructor><toString/></a>', { constructor: 'x', toString: null }],
    ['<!DOCTYPE a SYSTEM "a.dtd"><!-- c --><a b="1"/>', { b: 1 }],
    [latin1('<?xml version="1.0" encoding="ISO-8859-1"?><a><b>ö</b></a>'), { b: 'ö' }],
  ])('reads %s', async (body, value) => {
    expect(JSON.stringify(await read(body, 'application/xml', 3))).toBe(JSON.stringify(value));
  });

  test.each<[string | Buffer, RegExp]>([
    ['<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', /entit/],
    ['<a>&nbsp;</a>', /&nbsp;/],
    ['<a><b></a>', /not valid XML/],
    ['<?xml version="1.0"?><html><title>Oops</title></html>', /HTML page titled "Oops"/],
    ['<h1>Bad gateway</h1>', /HTML page/],
    ['<a>'.repeat(30) + '</a>'.repeat(30), /max_depth/],
    [latin1('<a>ö</a>'), /not valid UTF-8/],
  ])('refuses %s', async (body, message) => {
    await expect(read(body, 'application/xml')).rejects.toThrow(message);
  });

  test('refuses more than 16 MB', async () => {
    await expect(read(`<a>${' '.repeat(16 << 20)}</a>`, 'text/xml')).rejects.toMatchObject({ code: 'limit_exceeded' });
  });
});

describe('any table', () => {
  const text = fc
    .string({ unit: fc.constantFrom(...'ab ,;|\t"\n<&>]ö€😀1'), maxLength: 6 })
    .map((inner) => `x${inner}x`);
  const row = fc.record({ id: fc.nat(), name: text, amount: fc.integer().map((cents) => cents / 100) });
  const table = fc.array(row, { minLength: 1, maxLength: 6 });
  const encode = fc.constantFrom((body: string) => Buffer.from(body), utf16);
  const chunk = fc.integer({ min: 5, max: 200 });

  test('comes back from CSV in any dialect, encoding and chunks', async () => {
    const dialect = fc.record({
      delimiter: fc.constantFrom(',', ';', '\t', '|'),
      record_delimiter: fc.constantFrom('\n', '\r\n', '\r'),
      title: fc.constantFrom('', 'Sales, by city\n\n', 'Report\n'),
    });
    const property = fc.asyncProperty(
      table,
      dialect,
      encode,
      chunk,
      async (rows, { title, ...options }, toBytes, size) => {
        const number = (value: number) => String(value).replace('.', options.delimiter === ';' ? ',' : '.');
        const csv = stringify(rows, { ...options, header: true, quoted_match: /\n/, cast: { number } });
        expect(await read(toBytes(title + csv), 'text/csv', size)).toEqual(rows);
      },
    );
    await fc.assert(property, { seed: 15, numRuns: 150 });
  });

  test('comes back from XML in any encoding and chunks', async () => {
    const escaped = (value: string) => value.replace(/[<&>"€]/g, (character) => `&#${character.charCodeAt(0)};`);
    const property = fc.asyncProperty(table, encode, chunk, async (rows, toBytes, size) => {
      const items = rows.map(
        ({ id, name, amount }) => `\n <o id="${id}"><name>${escaped(name)}</name><amount>${amount}</amount></o>`,
      );
      expect(await read(toBytes(`<os>${items.join('')}\n</os>`), 'text/xml', size)).toEqual({ o: rows });
    });
    await fc.assert(property, { seed: 15, numRuns: 100 });
  });
});
