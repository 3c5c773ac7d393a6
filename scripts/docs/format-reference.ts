import { z } from 'zod';
import { FORMATS } from '../../src/formats/catalog.ts';
import { formatCode, renderTable } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `Every document except the plan starts with \`format\`, which is the name in its heading, and a numeric \`version\`. In a
field name, \`?\` marks an optional field, \`[]\` the items of an array, and \`*\` any key of a map.`;

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const listVariants = (schema: Schema) => schema.anyOf ?? schema.oneOf ?? [];

/** Equal for objects with the same fields, whatever the description of the property that contains them. */
const getObjectKey = ({ properties, required }: Schema) => JSON.stringify([properties, required]);

/** Lists the objects that `schema` is or contains, without descending into them, each with its path suffix. */
function listObjects(schema: Schema, suffix = ''): { object: Schema; suffix: string }[] {
  if (schema.properties) return [{ object: schema, suffix }];
  if (isSchema(schema.items)) return listObjects(schema.items, `${suffix}[]`);
  if (isSchema(schema.additionalProperties)) return listObjects(schema.additionalProperties, `${suffix}.*`);
  return listVariants(schema).flatMap((variant) => listObjects(variant, suffix));
}

function listFields({ properties = {} }: Schema): [name: string, schema: Schema][] {
  return Object.entries(properties).flatMap(([name, field]) => (isSchema(field) ? [[name, field]] : []));
}

/** The section that documents each format and each shared object, by object key. */
type Sections = Map<string, { title: string; object: Schema }>;

/** Returns a section for each object that occurs in several fields. It is named after the first of those fields. */
function findSharedObjects(formatSections: Sections): Sections {
  const firstPaths = new Map<string, string[]>();
  const sharedSections: Sections = new Map();
  function visitFields(parent: Schema, parentPath: string[]): void {
    for (const [name, field] of listFields(parent)) {
      for (const { object, suffix } of listObjects(field)) {
        const key = getObjectKey(object);
        if (formatSections.has(key) || sharedSections.has(key)) continue;
        const firstPath = firstPaths.get(key);
        if (firstPath) {
          sharedSections.set(key, { title: firstPath.join(' '), object });
        } else {
          const path = [...parentPath.slice(0, 1), suffix ? `${name} item` : name];
          firstPaths.set(key, path);
          visitFields(object, path);
        }
      }
    }
  }
  for (const { title, object } of formatSections.values()) visitFields(object, [title.replace('skill-trigger/', '')]);
  return sharedSections;
}

function formatType(schema: Schema, sections: Sections): string {
  const formatNestedType = (nestedSchema: Schema) => formatType(nestedSchema, sections);
  const literals = schema.const === undefined ? schema.enum : [schema.const];
  if (literals) return literals.map((literal) => formatCode(String(literal))).join(', ');
  if (schema.properties) {
    const title = sections.get(getObjectKey(schema))?.title;
    return title ? `[${title}](#${title.replaceAll('/', '').replaceAll(' ', '-')})` : 'object';
  }
  if (schema.prefixItems) return `(${schema.prefixItems.filter(isSchema).map(formatNestedType).join(', ')})`;
  if (isSchema(schema.items)) return `array of ${formatNestedType(schema.items)}`;
  if (isSchema(schema.additionalProperties)) return `map of ${formatNestedType(schema.additionalProperties)}`;
  const typeNames = schema.type ? [schema.type].flat() : listVariants(schema).map(formatNestedType);
  return [...new Set(typeNames)].join(' or ') || 'any';
}

/** An object without a section of its own is expanded into rows with dotted names. */
function listFieldRows(parent: Schema, sections: Sections, prefix = ''): string[][] {
  return listFields(parent).flatMap(([name, field]) => {
    if (!prefix && parent.properties?.format && ['format', 'version'].includes(name)) return [];
    const objects = listObjects(field);
    const inlineObjects = objects.filter(({ object }) => !sections.has(getObjectKey(object)));
    const description =
      field.description ??
      [...inlineObjects.map(({ object }) => object), ...listVariants(field)].find(
        (nestedSchema) => nestedSchema.description,
      )?.description ??
      '';
    const isDescribedInSection = sections.get(getObjectKey(field))?.object.description === description;
    const optionalMark = parent.required?.includes(name) ? '' : '?';
    return [
      [formatCode(prefix + name + optionalMark), formatType(field, sections), isDescribedInSection ? '' : description],
      ...inlineObjects.flatMap(({ object, suffix }) => listFieldRows(object, sections, `${prefix}${name}${suffix}.`)),
    ];
  });
}

/** Merges consecutive rows that have the same type and no description. */
function mergeRows(rows: string[][]): string[][] {
  const mergedRows: string[][] = [];
  for (const [name = '', type = '', description = ''] of rows) {
    const lastRow = mergedRows.at(-1);
    if (lastRow && lastRow[1] === type && !lastRow[2] && !description) lastRow[0] += `, ${name}`;
    else mergedRows.push([name, type, description]);
  }
  return mergedRows;
}

/** Returns the Markdown blocks of the page. */
export function renderFormatReference(): string[] {
  const formats = FORMATS.filter(({ category }) => category !== 'state').map((format) => ({
    ...format,
    object: z.toJSONSchema(format.schema, { unrepresentable: 'any' }),
  }));
  const formatSections: Sections = new Map(
    formats.map(({ name, object }) => [getObjectKey(object), { title: name, object }]),
  );
  const sharedSections = findSharedObjects(formatSections);
  const sections = new Map([...formatSections, ...sharedSections]);
  const renderSection = (title: string, object: Schema, source = '') =>
    [
      `### ${title}`,
      `${source} ${object.description ?? ''}`.trim(),
      renderTable(['Field', 'Type', 'Description'], mergeRows(listFieldRows(object, sections))),
    ].filter(Boolean);
  const renderFormats = (category: string, sourcePrefix: string) =>
    formats
      .filter((format) => format.category === category)
      .flatMap(({ name, object, source }) => renderSection(name, object, `${sourcePrefix} ${source}.`));
  const stateFiles = FORMATS.filter(({ category }) => category === 'state').map(({ source }) => source);
  return [
    '# Result formats',
    INTRODUCTION,
    '## Results',
    ...renderFormats('result', 'Printed by'),
    '## Files',
    ...renderFormats('file', 'Stored as'),
    `The state files are internal: ${stateFiles.join(', ')}.`,
    '## Shared objects',
    ...sharedSections.values().flatMap(({ title, object }) => renderSection(title, object)),
  ];
}
