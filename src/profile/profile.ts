import { z } from 'zod';

/** The most that one table's profile holds. */
export const MOST = { values: 30, fields: 80, columns: 80 };

const field = z.object({
  /** As `status` or `labels[].name`. */
  path: z.string(),
  /** The commonest first. Numbers stay numbers, since SQL compares them differently. */
  values: z.array(z.union([z.string(), z.number()])).optional(),
  /** Such as `text, DD/MM/YYYY`. */
  form: z.string().optional(),
  /** A read showed that it is no category. A later, narrower read must not make it look like one. */
  isWithheld: z.boolean().optional(),
});

export const tableProfile = z.object({
  fields: z.array(field),
  /** Only where the spec declares none. */
  columns: z.array(z.object({ name: z.string(), type: z.string() })),
});

export type FieldProfile = z.infer<typeof field>;
/** What was seen in the rows of one operation. */
export type TableProfile = z.infer<typeof tableProfile>;

/** The profiles that one caller may see, by an API's name and an operation's id. */
export type ProfileOf = (api: string, operation: string) => TableProfile | undefined;
