package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.keyspace.KeyPrefetcher;
import dev.millrace.broker.internal.session.Session;
import java.util.Arrays;
import java.util.List;

/** Guesses the keys of a pipeline's commands for a {@link KeyPrefetcher}. The engine is held. */
public final class PipelineLookahead {
  private final CommandTable commands;
  private final KeyPrefetcher prefetcher = new KeyPrefetcher();

  PipelineLookahead(CommandTable commands) {
    this.commands = commands;
  }

  /** Speeds up a pipeline's next few commands, from an index on. Returns the index after them. */
  public int fetch(Session session, List<byte[][]> pipeline, int from) {
    int to = Math.min(from + KeyPrefetcher.KEYS, pipeline.size());
    if (to - from > 1 && KeyPrefetcher.pays(session.database())) {
      byte[][] keys = new byte[to - from][];
      int count = 0;
      byte[] name = null;
      int position = 0;
      for (int i = from; i < to; i++) {
        byte[][] args = pipeline.get(i);
        // The parser gives a repeated name the same array.
        if (args[0] != name) {
          name = args[0];
          CommandSpec spec = commands.find(name);
          position = spec == null ? Integer.MAX_VALUE : spec.likelyKeyPosition();
        }
        if (position < args.length && (count == 0 || !Arrays.equals(keys[0], args[position]))) {
          keys[count++] = args[position];
        }
      }
      prefetcher.fetch(session.database(), keys, count);
    }
    return to;
  }
}
