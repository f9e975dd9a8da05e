package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Call;

/** Runs the calls whose wait is over. The engine is held, and no other command is running. */
public interface Resumer {
  /** Runs a blocked call's handler again. It may block once more. */
  void runAgain(Call call);

  /** Dispatches a call anew that was held back before it ran, with all the checks. */
  void dispatchAgain(Call call);
}
