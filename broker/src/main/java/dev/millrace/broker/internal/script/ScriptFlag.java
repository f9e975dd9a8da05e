package dev.millrace.broker.internal.script;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a shebang or {@code redis.register_function} may declare, in the order that Redis lists. */
enum ScriptFlag {
  NO_WRITES,
  ALLOW_OOM,
  ALLOW_STALE,
  NO_CLUSTER,
  ALLOW_CROSS_SLOT_KEYS;

  final String word = name().toLowerCase(Locale.ROOT).replace('_', '-');

  static @Nullable ScriptFlag find(String word) {
    for (ScriptFlag flag : values()) {
      if (flag.word.equals(word)) {
        return flag;
      }
    }
    return null;
  }
}
