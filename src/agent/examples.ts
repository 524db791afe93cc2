import type { ModelConfig } from '../config/types.ts';
import type { Plan } from '../plan/schema.ts';

type PromptExample = readonly [question: string, answer: Partial<Plan> & { name: string; description: string }];

/** Shown with every question, so each has to teach something that the others do not. */
const EXAMPLES: readonly PromptExample[] = [
  [
    'Which 3 customers spent most on paid orders in the last 30 days?',
    {
      name: 'top_customers',
      description: 'The $top customers who spent most on $status orders in the last $days days',
      params: { top: 3, status: 'paid', days: 30 },
      sql: 'SELECT c.name, sum(o.total) AS spent FROM shop.orders o JOIN crm.customers c ON c.id = o.customer_id WHERE o.status = $status AND o.placed_at >= now() - to_days($days) GROUP BY c.id, c.name ORDER BY spent DESC LIMIT $top',
    },
  ],
  [
    'How many parcels did Acme get?',
    {
      name: 'parcel_count',
      description: 'The number of parcels of $customer',
      params: { customer: 'Acme' },
      sql: 'SELECT count(*) AS parcels FROM crm.customers c, shop.customers_parcels(id := c.id) p WHERE c.name = $customer',
    },
  ],
  [
    'Which tickets mention a refund?',
    {
      name: 'tickets_about',
      description: 'The tickets that mention $word',
      params: { word: 'refund' },
      steps: [{ name: 'hits', method: 'POST', path: '/tickets/search', body: { text: '$word' } }],
      sql: 'SELECT id, title FROM hits',
    },
  ],
];

/** The examples in the form that the model must write: a tool call holds its free-form objects as JSON text. */
export function showExamples(output: ModelConfig['output']): string {
  const asText = (field: string, value: unknown) => (/^(params|body)$/.test(field) ? JSON.stringify(value) : value);
  const replacer = output === 'tools' ? asText : undefined;
  const examples = EXAMPLES.map(([question, plan]) => `${question}\n${JSON.stringify(plan, replacer)}`);
  return ['Examples, on other APIs:', ...examples].join('\n');
}
