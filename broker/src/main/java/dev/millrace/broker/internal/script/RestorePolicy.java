package dev.millrace.broker.internal.script;

/** What loading libraries does to those that are there. */
public enum RestorePolicy {
  /** All of them are deleted. */
  FLUSH,
  /** They stay, and a new library with the name of one of them is an error. */
  APPEND,
  /** They stay, unless a new library has the same name. */
  REPLACE
}
