/**
 * Each host has `test/hosts/<id>/harness.ts`, which exports `harness`:
 *
 * - `adapter`, and its `protocol`;
 * - `configureUser(modelUrl)`, which returns the `{ env, homeFiles }` of a user whose provider is at `modelUrl`, with
 *   `PLACEHOLDER_KEY` as the key;
 * - `model`: a model name other than the user's default;
 * - `hostOptions`, if the host needs some to list descriptions;
 * - `createProjectConfiguration(command)`, which returns the files of a project that would make the host run `command`;
 * - `canSendExtraRequest`, if the host cannot be stopped between a tool call and the request that follows it.
 *
 * Its `contract.test.ts` calls `defineContractSuite(harness)`, and `npm run bench -- hosts` uses it too.
 */
import { onTestFinished } from 'vitest';
import { addHostMethods } from '../../contract/host-fixture.ts';
import { createSkillFile, DESCRIPTION } from '../../support/eval-data.ts';
import { runInProcess } from '../../support/in-process.ts';
import { replyWithText, startScriptedModel } from './model.ts';
import { createUserSandbox } from './user-sandbox.ts';

export const createNamedSkillFile = (name, description) => createSkillFile(description, `name: ${name}\n`);

/**
 * Creates a sandbox with the skill `skills/pdf` and a scripted `model`. Besides the methods of `createSandbox`, it has
 * `connectHost` and `prepareEnvironment`, whose results `executeAttempt` of `contract/host-fixture.ts` runs.
 */
export async function setUpHarnessSandbox(harness, script = () => replyWithText('Done.'), files = {}) {
  const model = await startScriptedModel(harness.protocol, script);
  const sandbox = createUserSandbox(harness, model.url);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createNamedSkillFile('pdf', DESCRIPTION), ...files });
  onTestFinished(() => {
    model.close();
    sandbox.remove();
    if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
  });
  const runWithEnv = (action, { env } = {}) =>
    runInProcess(action, { cwd: sandbox.cwd, env: { ...sandbox.env, ...env } });
  const { adapter, hostOptions } = harness;
  return addHostMethods(adapter, { ...sandbox, model, runInProcess: runWithEnv }, { hostOptions });
}
