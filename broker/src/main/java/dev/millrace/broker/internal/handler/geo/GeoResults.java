package dev.millrace.broker.internal.handler.geo;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.geo.Area;
import dev.millrace.broker.internal.geo.Place;
import dev.millrace.broker.internal.handler.sortedset.SortedSetAlgebraCommands;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.ScoredMember;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members that a {@link GeoQuery} finds, and the options that say what becomes of them. */
final class GeoResults implements Area.Finder {
  private record Match(ScoredMember member, double distance) {}

  private static final Comparator<Match> NEAREST_FIRST =
      (first, second) -> Double.compare(first.distance, second.distance);
  private static final long UNLIMITED = Long.MAX_VALUE;

  byte @Nullable [] destination;
  boolean storesDistances;
  double metersPerUnit = 1;

  private final Call call;
  private final Scratch scratch;
  private final List<Match> matches = new ArrayList<>();
  private @Nullable Comparator<Match> order;
  private long count = UNLIMITED;
  private int mostMatches;
  private double horizonMeters = Double.POSITIVE_INFINITY;
  private boolean takesAny;
  private boolean withDistance;
  private boolean withHash;
  private boolean withPlace;

  GeoResults(Call call) {
    this.call = call;
    scratch = new Scratch(call);
  }

  /** Reads an option, and returns the position of its last argument. */
  int readOption(int position) {
    if (call.is(position, "COUNT", 1)) {
      count = Math.min(call.longArg(position + 1), Integer.MAX_VALUE);
      if (count < 1) {
        throw new ErrorReply("ERR COUNT must be > 0");
      }
      return position + 1;
    }
    switch (call.word(position)) {
      case "WITHDIST" -> withDistance = true;
      case "WITHHASH" -> withHash = true;
      case "WITHCOORD" -> withPlace = true;
      case "ANY" -> takesAny = true;
      case "ASC" -> order = NEAREST_FIRST;
      case "DESC" -> order = NEAREST_FIRST.reversed();
      default -> throw ErrorReply.syntax();
    }
    return position;
  }

  void checkStorable(String storer) {
    if (destination != null && details() > 0) {
      throw new ErrorReply(
          "ERR " + storer + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
    }
  }

  /** Must be called after the last option has been read, and before the search. */
  void begin() {
    if (takesAny && count == UNLIMITED) {
      throw new ErrorReply("ERR the ANY argument requires COUNT argument");
    }
    if (order == null && count != UNLIMITED && !takesAny) {
      order = NEAREST_FIRST;
    }
  }

  @Override
  public double horizonMeters() {
    return horizonMeters;
  }

  @Override
  public boolean found(byte[] member, double score, double meters) {
    matches.add(new Match(new ScoredMember(member, score), meters / metersPerUnit));
    if (matches.size() > mostMatches) {
      mostMatches++;
      scratch.countHeld(member);
    }
    // Trimming as it goes keeps the sorting in proportion to the count.
    if (matches.size() / 2 > count) {
      sortAndTrim();
    }
    return !takesAny || matches.size() < count;
  }

  /** Stores the matches or replies with them. */
  void finish(Event stored) {
    sortAndTrim();
    if (destination == null) {
      call.reply().array(matches.size());
      matches.forEach(this::write);
      return;
    }
    List<ScoredMember> members = new ArrayList<>();
    for (Match match : matches) {
      members.add(
          storesDistances ? new ScoredMember(match.member.key(), match.distance) : match.member);
    }
    SortedSetAlgebraCommands.store(call, destination, members, stored);
  }

  private void sortAndTrim() {
    if (order != null) {
      matches.sort(order);
    }
    if (matches.size() > count) {
      matches.subList((int) count, matches.size()).clear();
      if (NEAREST_FIRST.equals(order)) {
        horizonMeters = matches.get(matches.size() - 1).distance * metersPerUnit;
      }
    }
  }

  private void write(Match match) {
    ReplySink reply = call.reply();
    if (details() > 0) {
      reply.array(1 + details());
    }
    reply.bulk(match.member.key());
    if (withDistance) {
      GeoArguments.writeDistance(reply, match.distance);
    }
    if (withHash) {
      reply.integer((long) match.member.score());
    }
    if (withPlace) {
      GeoArguments.writePlace(reply, Place.ofScore(match.member.score()));
    }
  }

  private int details() {
    return (withDistance ? 1 : 0) + (withHash ? 1 : 0) + (withPlace ? 1 : 0);
  }
}
