import { basename, dirname } from 'node:path';
import type { MissKind, Outcome, ToolCall } from '../formats/evaluation.ts';
import type { RunLabel } from '../formats/label.ts';
import { BEGAN_WRITING_PREFIX } from '../formats/label.ts';
import { SKILL_FILE } from '../skills/directories.ts';
import { redactText } from '../util/secrets.ts';
import { formatCount } from '../util/text/format.ts';
import type { HostEvent, ToolAccess } from './host.ts';
import type { StoppingRules } from './stopping-rules.ts';
import { MAX_MESSAGE_LENGTH } from './stopping-rules.ts';

export interface DetectorOptions {
  query: string;
  /** The listed names of the skills under test. */
  targetSkillNames: ReadonlySet<string>;
  labels: readonly RunLabel[];
  rules: StoppingRules;
}

const MAX_REPLY_LENGTH = 400;
const MAX_DETAIL_LENGTH = 200;
const FILE_NAME = /\w\.[a-z]\w{1,4}\b/;

/**
 * Decides the outcome of one run from its events. Each label is decided independently of the others, so a skill gets the
 * same verdict alone and in a collection. The run has its outcome once every label is decided.
 */
export class TriggerDetector {
  outcome: Outcome | undefined;
  readonly #options: DetectorOptions;
  readonly #toolCalls: ToolCall[] = [];
  readonly #otherSkills = new Set<string>();
  readonly #toolResults: Extract<HostEvent, { type: 'tool-result' }>[] = [];
  readonly #hits: { skill: string; turn: number; isRead: boolean }[] = [];
  readonly #activatedSkills = new Set<string>();
  #undecidedLabels: readonly RunLabel[];
  #turn = 0;
  #model: string | undefined;
  #reply = '';
  /** The length of the complete text blocks in the current message. */
  #messageLength = 0;
  #partialText = '';

  constructor(options: DetectorOptions) {
    this.#options = options;
    this.#undecidedLabels = options.labels;
  }

  handleEvent(event: HostEvent): Outcome | undefined {
    this.outcome ??= this.#applyEvent(event);
    return this.outcome;
  }

  createError(reason: string): Outcome {
    return this.#createOutcome({ outcome: 'error', reason });
  }

  #applyEvent(event: HostEvent): Outcome | undefined {
    switch (event.type) {
      case 'error':
        return this.createError(event.message);
      case 'message-start':
        this.#turn = event.turn;
        this.#messageLength = 0;
        this.#partialText = '';
        this.#model ??= event.model;
        return event.model === this.#model ? undefined : this.createError(`the model changed to ${event.model}`);
      case 'message-end':
        return this.#applyMessageEnd();
      case 'text-delta':
        this.#partialText += event.text;
        return this.#checkMessageLength();
      case 'text':
        this.#partialText = '';
        this.#messageLength += event.text.length;
        this.#reply = this.#extendReply(event.text);
        return this.#checkMessageLength();
      case 'tool-start':
        if (!this.#isEarlyWrite(event.access)) return undefined;
        this.#toolCalls.push({ turn: this.#turn, tool: event.toolName, detail: '' });
        return this.#endRun('began-writing');
      case 'tool-call':
        this.#toolCalls.push({
          turn: this.#turn,
          tool: event.toolName,
          detail: truncateRedactedText(event.detail, MAX_DETAIL_LENGTH),
        });
        return this.#isEarlyWrite(event.access) ? this.#endRun('began-writing') : undefined;
      case 'tool-result':
        this.#toolResults.push(event);
        return undefined;
      case 'skill-activation':
        return this.#applyActivation(event.skillName, event.path);
      case 'end':
        this.#turn = event.turn;
        return event.reason === 'max-turns' ? this.#endAtTurnLimit() : this.#endRun('answered');
      default:
        return undefined;
    }
  }

  #applyActivation(skill: string, path: string | undefined): Outcome | undefined {
    // If a tool result contained `path`, the read was not caused by the description, so it is not a hit.
    if (path !== undefined && this.#wasListedByTool(path)) return undefined;
    this.#activatedSkills.add(skill);
    const isTarget = this.#options.targetSkillNames.has(skill);
    const isMatch = (label: RunLabel) =>
      label.skill === skill || (label.skill === '' && isTarget) || label.alternative_skills?.includes(skill);
    if (this.#undecidedLabels.some(isMatch)) this.#hits.push({ skill, turn: this.#turn, isRead: path !== undefined });
    else if (!this.#hits.some((hit) => hit.skill === skill)) this.#otherSkills.add(skill);
    this.#undecidedLabels = this.#undecidedLabels.filter((label) => !isMatch(label));
    return this.#undecidedLabels.length === 0 ? this.#endRun('answered') : undefined;
  }

  #applyMessageEnd(): Outcome | undefined {
    // Without a tool call, the host ends the run by itself.
    if (this.#toolCalls.at(-1)?.turn !== this.#turn) return undefined;
    const { maxTurns, negativeMaxTurns } = this.#options.rules;
    const remainingLabels = this.#undecidedLabels.filter(
      ({ expected_other_skills }) => !expected_other_skills?.some((skill) => this.#activatedSkills.has(skill)),
    );
    if (remainingLabels.length === 0) return this.#endRun('answered');
    this.#undecidedLabels = remainingLabels.filter(
      ({ should_trigger }) => this.#turn < (should_trigger ? maxTurns : negativeMaxTurns),
    );
    return this.#undecidedLabels.length === 0 ? this.#endAtTurnLimit() : undefined;
  }

  #endAtTurnLimit(): Outcome {
    return this.#endRun('max-turns', `stopped at the limit of ${formatCount(this.#turn, 'turn')}`);
  }

  /** Matches a bare file name, as `ls` prints it, and a path, as `find` prints it. */
  #wasListedByTool(file: string): boolean {
    const paths = basename(file) === SKILL_FILE ? [file, dirname(file)] : [file];
    const normalizedPaths = paths.map((path) => `/${path.replaceAll('\\', '/')}`);
    return this.#toolResults.some(({ text }) =>
      text.split(/[\s:]+/).some((word) => {
        const suffix = `/${word.replaceAll('\\', '/').replace(/^\.?\/|\/$/g, '')}`;
        return suffix !== '/' && normalizedPaths.some((path) => path.endsWith(suffix));
      }),
    );
  }

  #isEarlyWrite(access: ToolAccess): boolean {
    return access === 'write' && !this.#options.rules.fullRun;
  }

  #checkMessageLength(): Outcome | undefined {
    const isTooLong = this.#messageLength + this.#partialText.length > MAX_MESSAGE_LENGTH;
    return isTooLong && !this.#options.rules.fullRun
      ? this.#endRun(
          'answered',
          `stopped at the limit of ${formatCount(MAX_MESSAGE_LENGTH, 'character')} in one message`,
        )
      : undefined;
  }

  #extendReply(text: string): string {
    return truncateRedactedText([this.#reply, text].filter(Boolean).join('\n'), MAX_REPLY_LENGTH);
  }

  /** `limit` describes the limit that ends the run, if one does. */
  #endRun(
    stopCause: MissKind,
    limit = stopCause === 'began-writing'
      ? `${BEGAN_WRITING_PREFIX} at turn ${this.#turn}, which ends a run`
      : undefined,
  ): Outcome {
    const [firstHit] = this.#hits;
    if (!firstHit) return this.#createMiss(stopCause, limit);
    const { skill, turn, isRead } = firstHit;
    return {
      ...this.#createOutcome({
        outcome: 'hit',
        skill,
        reason: `${isRead ? 'read' : 'triggered'} at turn ${turn}`,
        limit,
      }),
      ...(this.#hits.length > 1 && { triggered_skills: this.#hits.map((hit) => hit.skill) }),
      turn,
    };
  }

  #createMiss(stopCause: MissKind, limit: string | undefined): Outcome {
    const [otherSkill] = this.#otherSkills;
    const queryNamesFile = FILE_NAME.test(this.#options.query);
    const hasFileNotFoundResult = this.#toolResults.some(
      ({ status }) => status === 'file-not-found' || (queryNamesFile && status === 'empty'),
    );
    let miss = stopCause;
    if (otherSkill !== undefined) miss = 'other-skill';
    else if (hasFileNotFoundResult && stopCause !== 'began-writing') miss = 'missing-files';
    const answerText =
      this.#toolCalls.length > 0 ? `used tools, then answered at turn ${this.#turn}` : 'answered without a tool';
    const causes: Partial<Record<MissKind, string>> = {
      'other-skill': `\`${otherSkill}\` triggered instead`,
      'missing-files': 'looked for files that are not there',
      answered: answerText,
    };
    return this.#createOutcome({
      outcome: 'miss',
      miss,
      reason: [causes[miss], limit].filter(Boolean).join('; '),
      limit,
    });
  }

  #createOutcome(decision: Pick<Outcome, 'outcome' | 'skill' | 'miss' | 'reason' | 'limit'>): Outcome {
    return {
      ...decision,
      turn: this.#turn,
      trail: this.#toolCalls,
      other_skills: [...this.#otherSkills],
      reply: this.#extendReply(this.#partialText),
      model: this.#model,
    };
  }
}

/** Reports redact their text, but would not detect a secret that has been truncated. */
function truncateRedactedText(text: string, maxLength: number): string {
  return text.length > maxLength ? redactText(text).slice(0, maxLength) : text;
}
