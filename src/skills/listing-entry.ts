/** One skill as it appears in the listing that the model receives. */
export interface ListingEntry {
  name: string;
  /** The description as listed. Empty when the listing budget left only the name. */
  text: string;
  /** The complete entry, as it appears in the request. */
  line: string;
}
