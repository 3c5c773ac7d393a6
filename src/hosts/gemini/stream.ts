/** The token counts of a `result` event. `input` excludes `cached`, and `output_tokens` excludes thinking. */
export interface Statistics {
  total_tokens: number;
  input_tokens: number;
  input: number;
  cached: number;
  output_tokens: number;
}

export type ToolInput = Record<string, unknown>;

/** One line of `gemini --output-format stream-json`. */
export type StreamEvent =
  | { type: 'init' }
  | { type: 'message'; role: 'user' | 'assistant'; content: string }
  | { type: 'tool_use'; tool_id: string; tool_name: string; parameters?: ToolInput }
  | { type: 'tool_result'; tool_id: string; output?: string; error?: { type: string; message: string } }
  | { type: 'error'; severity: 'warning' | 'error'; message: string }
  | { type: 'result'; status: 'success' | 'error'; error?: { type: string; message: string }; stats?: Statistics };

/** The input of a hook. The CLI waits for the response. */
export type HookInput =
  | { hook_event_name: 'BeforeModel'; llm_request: { model: string } }
  | { hook_event_name: 'BeforeTool'; tool_name: string; tool_input: ToolInput }
  | { hook_event_name: 'AfterTool'; tool_name: string; tool_response: { llmContent: unknown } };

export const SKILL_TOOL = 'activate_skill';
export const SHELL_TOOL = 'run_shell_command';
/** The stream omits the results of these tools, so an `AfterTool` hook reports them. */
export const SEARCH_TOOLS = ['list_directory', 'glob', 'grep_search'];
