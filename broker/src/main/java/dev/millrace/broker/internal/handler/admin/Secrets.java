package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;

/** Keeps passwords out of {@code MONITOR} and {@code SLOWLOG}. */
final class Secrets {
  private static final byte[] REDACTED = Bytes.of("(redacted)");
  private static final Set<String> SETTINGS =
      Set.of(
          "requirepass",
          "masterauth",
          "masteruser",
          "tls-key-file-pass",
          "tls-client-key-file-pass",
          "user");

  private Secrets() {}

  /** The arguments as they may be shown, even those of a call that was malformed. */
  static List<byte[]> hide(Call call) {
    List<byte[]> args = new ArrayList<>(call.argsFrom(0));
    switch (call.spec().name()) {
      case "auth" -> Collections.fill(args.subList(1, args.size()), REDACTED);
      case "acl|setuser", "acl|getuser", "acl|deluser", "acl|dryrun" ->
          Collections.fill(args.subList(2, args.size()), REDACTED);
      case "hello" -> hideAfter(args, word -> Bytes.spell(word, "AUTH") ? 2 : 0);
      case "migrate" ->
          hideAfter(
              args, word -> Bytes.spell(word, "AUTH") ? 1 : Bytes.spell(word, "AUTH2") ? 2 : 0);
      case "config|set" ->
          hideAfter(args, word -> SETTINGS.contains(Names.lowerCase(word)) ? 1 : 0);
      default -> {}
    }
    return args;
  }

  private static void hideAfter(List<byte[]> args, ToIntFunction<byte[]> secretsAfter) {
    // Backwards, so that hiding one word cannot disguise the keyword before another secret.
    for (int position = args.size() - 1; position > 0; position--) {
      int end = position + 1 + secretsAfter.applyAsInt(args.get(position));
      Collections.fill(args.subList(position + 1, Math.min(end, args.size())), REDACTED);
    }
  }
}
