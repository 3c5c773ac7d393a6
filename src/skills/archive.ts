/** The subdirectory of a skills directory to which `curate` moves unused skills. A host does not list skills at that depth. */
export const ARCHIVE_DIRECTORY = '.archive';
