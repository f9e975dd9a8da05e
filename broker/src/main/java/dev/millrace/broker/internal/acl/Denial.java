package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Restrictions;
import java.util.Locale;

/**
 * Why something was refused.
 *
 * @param object the command, key or channel
 * @param position the index of the argument at fault; the latest is the most telling
 */
public record Denial(Reason reason, String object, int position) {
  /** Each is named as in {@code ACL LOG}, and has its name for {@code INFO}. */
  public enum Reason {
    AUTH("auth"),
    COMMAND("cmd"),
    KEY("key"),
    CHANNEL("channel"),
    TLS_CERT("tls_cert");

    public final String counterName;

    Reason(String shortName) {
      counterName = "acl_access_denied_" + shortName;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  private static final int MAX_OBJECT_BYTES = 1024;

  static Denial of(Reason reason, byte[] object, int position) {
    return new Denial(reason, shorten(Bytes.text(object)), position);
  }

  /** The log must stay small, whatever a client sends. */
  static String shorten(String text) {
    return text.substring(0, Math.min(text.length(), MAX_OBJECT_BYTES));
  }

  /** The detailed message, for {@code ACL DRYRUN}. */
  public String explain(String user) {
    String verb = reason == Reason.COMMAND ? "run" : "access";
    return "User %s has no permissions to %s the '%s' %s"
        .formatted(user, verb, object, reason.label());
  }

  String error(String user, Restrictions.Stage stage) {
    String brief =
        reason == Reason.COMMAND ? explain(user) : "No permissions to access a " + reason.label();
    return switch (stage) {
      case DIRECT -> "NOPERM " + brief;
      case SCRIPT -> "ERR ACL failure in script: " + brief;
      case EXEC ->
          "NOPERM ACLs rules changed between the moment the transaction was accumulated and the"
              + " EXEC call. This command is no longer allowed for the following reason: no"
              + " permission to "
              + switch (reason) {
                case KEY -> "touch the specified keys";
                case CHANNEL -> "access one of the channels used as arguments";
                default -> "execute the command or subcommand";
              };
    };
  }
}
