import { hash } from 'node:crypto';

/** Returns 128 bits of the SHA-256 of `value` as JSON. Key names and key order affect the result. */
export function hashJson(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}
