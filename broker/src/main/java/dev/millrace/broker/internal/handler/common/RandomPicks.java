package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * The count of {@code SRANDMEMBER}, {@code HRANDFIELD} or {@code ZRANDMEMBER}, and its sampling.
 *
 * @param count distinct picks, or if negative, picks that may repeat
 */
public record RandomPicks(long count, boolean withValues) {
  /** The size of the data does not limit picks that may repeat, so these constants do. */
  private static final int MAX_REPEATED_PICKS = 1_000_000;

  private static final int MAX_REPEATED_MEBIBYTES = 512;

  /** The collection that elements are picked from. */
  public interface Population<T> {
    int size();

    /** Any element, each with the same chance. */
    T random(RandomGenerator random);

    void forEach(Consumer<T> visitor);

    /** The name that tells this element from the others. */
    byte[] nameOf(T element);

    /** The length of what goes with the name in a reply with values. */
    default int valueLength(T element) {
      return 0;
    }
  }

  /** Reads {@code count}, the last argument. */
  public static RandomPicks parse(Call call) {
    if (call.count() > 3) {
      throw ErrorReply.syntax();
    }
    return new RandomPicks(countOf(call), false);
  }

  /** Reads {@code count [keyword]}. */
  public static RandomPicks parse(Call call, String withValuesKeyword) {
    long count = countOf(call);
    boolean withValues = call.count() > 3;
    if (withValues && (call.count() > 4 || !call.is(3, withValuesKeyword))) {
      throw ErrorReply.syntax();
    }
    if (withValues && Math.abs(count) > Long.MAX_VALUE / 2) {
      throw new ErrorReply("ERR value is out of range");
    }
    return new RandomPicks(count, withValues);
  }

  /** Picks in time proportional to the result. */
  public <T> List<T> from(Population<T> population, Call call) {
    if (count == 0 || population.size() == 0) {
      return List.of();
    }
    RandomGenerator random = call.random();
    Scratch scratch = new Scratch(call);
    if (count < 0) {
      return repeated(population, random, scratch);
    }
    return count > population.size() / 3
        ? sampleInOnePass(population, random, scratch)
        : drawn(population, random, scratch);
  }

  /** Starts the reply. Call {@link #beginPick} before each name. */
  public void beginReply(Call call, int picks) {
    call.reply().array(withValues && !call.reply().isResp3() ? picks * 2 : picks);
  }

  public void beginPick(Call call) {
    if (withValues && call.reply().isResp3()) {
      call.reply().array(2);
    }
  }

  private static long countOf(Call call) {
    return call.longArg(2, -Long.MAX_VALUE, Long.MAX_VALUE);
  }

  private <T> List<T> repeated(Population<T> population, RandomGenerator random, Scratch scratch) {
    if (-count > MAX_REPEATED_PICKS) {
      throw tooMuch(MAX_REPEATED_PICKS + " picks");
    }
    List<T> picks = new ArrayList<>();
    long bytes = 0;
    while (picks.size() < -count) {
      T pick = population.random(random);
      scratch.countListed(population.nameOf(pick).length);
      bytes += population.nameOf(pick).length + (withValues ? population.valueLength(pick) : 0L);
      if (bytes >> 20 >= MAX_REPEATED_MEBIBYTES) {
        throw tooMuch(MAX_REPEATED_MEBIBYTES + " MiB");
      }
      picks.add(pick);
    }
    return picks;
  }

  /**
   * Visits every element, and takes each with the probability of picks still needed divided by
   * elements still unseen.
   */
  private <T> List<T> sampleInOnePass(
      Population<T> population, RandomGenerator random, Scratch scratch) {
    List<T> picks = new ArrayList<>();
    int[] candidates = {population.size()};
    population.forEach(
        element -> {
          if (random.nextInt(candidates[0]--) < count - picks.size()) {
            scratch.countListed(population.nameOf(element).length);
            picks.add(element);
          }
        });
    return picks;
  }

  private <T> List<T> drawn(Population<T> population, RandomGenerator random, Scratch scratch) {
    List<T> picks = new ArrayList<>();
    Set<ByteBuffer> names = new HashSet<>();
    while (picks.size() < count) {
      T pick = population.random(random);
      if (names.add(ByteBuffer.wrap(population.nameOf(pick)))) {
        // Each pick also costs a buffer and a node in the set of names.
        scratch.countElements(1);
        scratch.countHeld(population.nameOf(pick));
        picks.add(pick);
      }
    }
    return picks;
  }

  private static ErrorReply tooMuch(String limit) {
    return new ErrorReply(
        "ERR value is out of range, a negative count may ask for " + limit + " at most");
  }
}
