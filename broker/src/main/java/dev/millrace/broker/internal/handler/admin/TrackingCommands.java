package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.Sessions;
import dev.millrace.broker.internal.tracking.Tracker;
import dev.millrace.broker.internal.tracking.Tracker.Mode;
import dev.millrace.broker.internal.tracking.Tracking;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The subcommands of {@code CLIENT} for client-side caching. */
final class TrackingCommands {
  /** They are limited because each new prefix is compared with all the others of its client. */
  private static final int MAX_PREFIXES = 1024;

  private static final String SWITCH_ERROR =
      "ERR You can't switch %s before disabling tracking for this client, and then re-enabling it"
          + " with a different mode.";

  private enum Option {
    BCAST,
    OPTIN,
    OPTOUT,
    NOLOOP
  }

  private final Tracking tracking;
  private final Sessions sessions;

  private TrackingCommands(Tracking tracking, Sessions sessions) {
    this.tracking = tracking;
    this.sessions = sessions;
  }

  static void declare(Declaration client, Tracking tracking, Sessions sessions) {
    TrackingCommands commands = new TrackingCommands(tracking, sessions);
    client
        .subcommand("TRACKING", -3, commands::tracking)
        .syntax(
            "(ON|OFF) [REDIRECT client-id:int] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]")
        .summary("Has this connection told when keys that it may have cached change.")
        .flags(NOSCRIPT, LOADING, STALE, STATEFUL);
    client
        .subcommand("CACHING", 3, TrackingCommands::caching)
        .syntax("(YES|NO)")
        .summary("Says whether the keys that the next command reads are tracked.")
        .flags(NOSCRIPT, LOADING, STALE, STATEFUL);
    client
        .subcommand("GETREDIR", 2, call -> call.reply().integer(redirect(call.session())))
        .summary("Gives the connection that gets this one's invalidations.")
        .flags(NOSCRIPT, LOADING, STALE);
    client
        .subcommand("TRACKINGINFO", 2, TrackingCommands::info)
        .summary("Describes this connection's tracking.")
        .flags(NOSCRIPT, LOADING, STALE);
  }

  /**
   * The id that a session's invalidations go to. It is -1 without tracking, and 0 without
   * redirection.
   */
  static long redirect(Session session) {
    Tracker tracker = Tracker.of(session);
    return tracker == null ? -1 : tracker.redirectId();
  }

  /** The session's letters among the flags of {@code CLIENT LIST}. */
  static String letters(Session session) {
    Tracker tracker = Tracker.of(session);
    return tracker == null
        ? ""
        : "t" + (tracker.isRedirectBroken() ? "R" : "") + (tracker.mode() == Mode.BCAST ? "B" : "");
  }

  private void tracking(Call call) {
    Set<Option> options = EnumSet.noneOf(Option.class);
    List<byte[]> prefixes = new ArrayList<>();
    Long redirectId = null;
    for (int position = 3; position < call.count(); position++) {
      Option option = call.keyword(position, Option.values());
      if (option != null) {
        options.add(option);
      } else if (call.is(position, "PREFIX", 1)) {
        prefixes.add(call.arg(++position));
      } else if (!call.is(position, "REDIRECT", 1)) {
        throw ErrorReply.syntax();
      } else if (redirectId == null) {
        redirectId = redirectTarget(call, ++position);
      } else {
        throw new ErrorReply("ERR A client can only redirect to a single other client");
      }
    }
    if (Names.choice(call, 2, "ON", "OFF")) {
      AdminCommands.requireSocket(call);
      Tracker tracker = Tracker.of(call.session());
      Mode mode = mode(options, !prefixes.isEmpty(), tracker);
      requireDisjoint(prefixes, tracker == null ? List.of() : tracker.prefixes());
      if (mode == Mode.BCAST && prefixes.isEmpty()) {
        prefixes.add(Bytes.EMPTY);
      }
      boolean skipsOwnWrites = options.contains(Option.NOLOOP);
      tracking.start(call.session(), mode, skipsOwnWrites, redirectId, prefixes);
    } else {
      tracking.stop(call.session());
    }
    call.reply().ok();
  }

  private long redirectTarget(Call call, int position) {
    Session target = sessions.find(call.longArg(position));
    if (target == null) {
      throw new ErrorReply("ERR The client ID you want redirect to does not exist");
    }
    if (target.client().details().isInProcess()) {
      throw new ErrorReply("ERR The client ID you want redirect to is no network connection");
    }
    return target.id();
  }

  private static Mode mode(Set<Option> options, boolean hasPrefixes, @Nullable Tracker tracker) {
    boolean broadcast = options.contains(Option.BCAST);
    boolean optIn = options.contains(Option.OPTIN);
    boolean optOut = options.contains(Option.OPTOUT);
    Mode earlier = tracker == null ? Mode.OFF : tracker.mode();
    if (hasPrefixes && !broadcast) {
      throw new ErrorReply("ERR PREFIX option requires BCAST mode to be enabled");
    }
    if (earlier != Mode.OFF && (earlier == Mode.BCAST) != broadcast) {
      throw new ErrorReply(SWITCH_ERROR.formatted("BCAST mode on/off"));
    }
    if (broadcast && (optIn || optOut)) {
      throw new ErrorReply("ERR OPTIN and OPTOUT are not compatible with BCAST");
    }
    if (optIn && optOut) {
      throw new ErrorReply("ERR You can't specify both OPTIN mode and OPTOUT mode");
    }
    if ((optIn && earlier == Mode.OPTOUT) || (optOut && earlier == Mode.OPTIN)) {
      throw new ErrorReply(SWITCH_ERROR.formatted("OPTIN/OPTOUT mode"));
    }
    return broadcast ? Mode.BCAST : optIn ? Mode.OPTIN : optOut ? Mode.OPTOUT : Mode.READS;
  }

  private static void requireDisjoint(List<byte[]> added, Collection<byte[]> existing) {
    if (!added.isEmpty() && added.size() + existing.size() > MAX_PREFIXES) {
      throw new ErrorReply("ERR A client may track at most " + MAX_PREFIXES + " prefixes");
    }
    for (int i = 0; i < added.size(); i++) {
      requireNoOverlap(added.get(i), existing, "an existing");
      requireNoOverlap(added.get(i), added.subList(i + 1, added.size()), "another provided");
    }
  }

  private static void requireNoOverlap(byte[] prefix, Collection<byte[]> others, String which) {
    for (byte[] other : others) {
      int shared = Math.min(prefix.length, other.length);
      if (Arrays.equals(prefix, 0, shared, other, 0, shared)) {
        throw new ErrorReply(
            "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
                .formatted(Bytes.excerpt(prefix), which, Bytes.excerpt(other)));
      }
    }
  }

  private static void caching(Call call) {
    Tracker tracker = Tracker.of(call.session());
    if (tracker == null) {
      throw new ErrorReply(
          "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or"
              + " OPTOUT mode enabled");
    }
    boolean yes = Names.choice(call, 2, "YES", "NO");
    Mode needed = yes ? Mode.OPTIN : Mode.OPTOUT;
    if (tracker.mode() != needed) {
      throw new ErrorReply(
          "ERR CLIENT CACHING %s is only valid when tracking is enabled in %s mode."
              .formatted(yes ? "YES" : "NO", needed));
    }
    tracker.overrideNext();
    call.reply().ok();
  }

  private static void info(Call call) {
    Tracker tracker = Tracker.of(call.session());
    List<String> flags = tracker == null ? List.of("off") : flags(tracker);
    Collection<byte[]> prefixes = tracker == null ? List.of() : tracker.prefixes();
    ReplySink reply = call.reply();
    reply.map(3);
    reply.bulk("flags");
    reply.set(flags.size());
    flags.forEach(reply::bulk);
    Names.writeField(reply, "redirect", redirect(call.session()));
    reply.bulk("prefixes");
    reply.bulks(prefixes);
  }

  private static List<String> flags(Tracker tracker) {
    List<String> flags = new ArrayList<>(List.of("on"));
    if (tracker.mode() != Mode.READS) {
      flags.add(Names.of(tracker.mode()));
      if (tracker.hasCachingOverride()) {
        flags.add(tracker.mode() == Mode.OPTIN ? "caching-yes" : "caching-no");
      }
    }
    if (tracker.skipsOwnWrites()) {
      flags.add("noloop");
    }
    if (tracker.isRedirectBroken()) {
      flags.add("broken_redirect");
    }
    return flags;
  }
}
