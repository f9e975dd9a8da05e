package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.keyspace.Database;
import java.util.List;

/** Finds the keys that a call affects without naming them, so that a user's rights cover them. */
@FunctionalInterface
public interface IndirectKeys {
  /** For a write that affects only the keys among its arguments. */
  IndirectKeys NONE = (db, args) -> List.of();

  /** The call has the right number of arguments, but has not run. This must change nothing. */
  List<Reach> find(Database db, byte[][] args);
}
