package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.command.Call;

/** Sees each command that runs, nested ones too, but a blocked one only when it first runs. */
public interface CommandObserver {
  void before(Call call);

  void after(Call call);
}
