import type { ModelConfig } from '../config/types.ts';
import { invalidPlan, SluiceError } from '../errors.ts';
import type { Result } from '../plan/result.ts';
import { content, inSpan } from '../telemetry/span.ts';
import { Conversation } from './conversation.ts';
import { askForSummary } from './feedback.ts';
import type { Model } from './model/types.ts';
import { DATA_RULE } from './prompt.ts';
import { TOOLS } from './tools.ts';
import { converse } from './turns.ts';
import type { Answer, Task } from './types.ts';

/** Turns a question into a plan with one model. The model's SDK is loaded at the first question. */
export class Planner {
  #model?: Promise<Model>;

  constructor(private readonly config: ModelConfig) {}

  /** A failure carries the tokens spent so far in `details.usage`. */
  async ask(task: Task): Promise<Answer> {
    if (task.writes && this.config.output === 'sql') {
      const advice = 'Find the operation with search, and send a plan.';
      throw invalidPlan(`With model.output set to sql, the model plans only reads. ${advice}`);
    }
    const attributes = {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.provider.name': 'openai',
      'gen_ai.agent.name': 'planner',
      'gen_ai.request.model': this.config.name,
      'openinference.span.kind': 'AGENT',
      'input.value': content(task.question),
    };
    return inSpan('invoke_agent planner', { attributes }, async (span) => {
      const conversation = new Conversation(await this.#connect(), TOOLS, task);
      try {
        const answer = await converse(conversation, task, this.config);
        span.setAttributes({ 'output.value': content(answer.text) });
        return { ...answer, usage: conversation.usage };
      } catch (error) {
        throw SluiceError.from(error).with({ details: { usage: conversation.usage } });
      }
    });
  }

  /** Prose about a result that needed no planning. */
  async summarize(question: string, result: Result, call: Pick<Task, 'signal' | 'progress'>) {
    const conversation = new Conversation(await this.#connect(), [], call);
    const text = await conversation.summarize([
      { role: 'system', text: DATA_RULE },
      { role: 'user', text: `Question: ${question}\n\n${askForSummary(result)}` },
    ]);
    return { text, usage: conversation.usage };
  }

  #connect(): Promise<Model> {
    this.#model ??= import('./model/client.ts').then(({ connectModel }) => connectModel(this.config));
    return this.#model;
  }
}
