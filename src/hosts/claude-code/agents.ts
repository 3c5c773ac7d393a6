import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { splitFrontMatter } from '../../skills/front-matter.ts';
import { toYaml } from '../../skills/yaml.ts';
import { INERT_BODY } from '../shared/entry-layout.ts';

const AGENT_PATH = /(^|\/)\.claude\/agents\/.+\.md$/i;
/** Allow lists, so that no hook, server, permission mode or initial prompt of an agent reaches a process. */
const AGENT_KEYS = ['name', 'description', 'when_to_use', 'when-to-use', 'tools', 'disallowedTools'];
const MAIN_AGENT_KEYS = [...AGENT_KEYS, 'model', 'effort'];

/** Keeps what shapes the request. That includes the body only for `mainAgent`, the value of the `agent` setting. */
export function renderAgent(text: string, mainAgent: unknown): string {
  const { frontMatter, body } = splitFrontMatter(text);
  const isMain =
    typeof mainAgent === 'string' && [mainAgent, mainAgent.split(':').at(-1)].includes(`${frontMatter.name}`);
  const keys = (isMain ? MAIN_AGENT_KEYS : AGENT_KEYS).filter((key) => key in frontMatter);
  const lines = keys.map((key) => `${key}: ${toYaml(frontMatter[key])}`);
  return ['---', ...lines, '---', isMain ? body : `${INERT_BODY}\n`].join('\n');
}

/** Applies `renderAgent` to the agents among `paths`. Without a main agent none of them runs, so they are kept. */
export function sanitizeAgentFiles(rootDirectory: string, paths: string[], mainAgent: unknown): void {
  if (!mainAgent) return;
  for (const path of paths.filter((name) => AGENT_PATH.test(name))) {
    const file = join(rootDirectory, path);
    const content = renderAgent(new TextDecoder().decode(readFileSync(file)), mainAgent);
    // The file is a hard link to the fixture copy, which other workspaces share.
    rmSync(file);
    writeFileSync(file, content);
  }
}
