package dev.millrace.broker.internal.script;

/** What loading libraries does to those that are there. */
public enum RestorePolicy {
  /** All of them go. */
  FLUSH,
  /** They stay, and one of the same name is an error. */
  APPEND,
  /** One of the same name goes. */
  REPLACE
}
