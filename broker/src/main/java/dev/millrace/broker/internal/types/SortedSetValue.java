package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Distinct members, sorted by score and then by their bytes.
 *
 * <p>A tree holds the members, ordered by their scores' bits. A small set is that tree's one leaf,
 * searched from end to end; a larger one also has a hash table from member to score. A score is
 * never NaN, which therefore stands for a missing member, and minus zero is stored as zero.
 */
public final class SortedSetValue extends Value {
  public static final ValueType<SortedSetValue> TYPE =
      new ValueType<>("zset", 3, SortedSetValue.class, SortedSetValue::new);

  /** Sees a member and its score. It must not change the set. */
  @FunctionalInterface
  public interface Visitor {
    void visit(byte[] member, double score);
  }

  /** As a {@link Visitor}, but says whether to go on. */
  @FunctionalInterface
  public interface Probe {
    boolean test(byte[] member, double score);
  }

  private static final int PUT = 0;
  private static final int REMOVE_RANKS = 1;

  private static final int MAX_UNINDEXED_SIZE = 24;

  /** Clients rely on Redis giving sets of up to this size in one step, and in order. */
  private static final int MAX_SIZE_SCANNED_WHOLE = 128;

  private static final int OBJECT_BYTES = Heap.objectBytes(40);
  private static final int SCORED_MEMBER_BYTES = Heap.objectBytes(24);

  private final long seed;
  private RankedTree<byte[]> members;
  private @Nullable ByteTable<ScoredMember> index;
  private long memberBytes;

  private SortedSetValue(long seed) {
    this.seed = seed;
    members = emptyTree();
  }

  private SortedSetValue(SortedSetValue original) {
    seed = original.seed;
    members = original.members.fork();
    index = original.index == null ? null : original.index.fork();
    memberBytes = original.memberBytes;
  }

  public int size() {
    return members.size();
  }

  /** The member's score, or NaN if it is missing. */
  public double score(byte[] member) {
    if (index == null) {
      int rank = search(member);
      return rank == size() ? Double.NaN : scoreOf(members.orderAt(rank));
    }
    ScoredMember found = index.get(member);
    return found == null ? Double.NaN : found.score();
  }

  public ScoredMember get(int rank) {
    return new ScoredMember(members.get(rank), scoreOf(members.orderAt(rank)));
  }

  /** The rank of a member that is present with this score. */
  public int rank(byte[] member, double score) {
    return members.rankOf(orderOf(score), member);
  }

  /** How many members score less than the bound, or with {@code orEqual} no more than it. */
  public int countBelow(double bound, boolean orEqual) {
    return members.countBelow(orderOf(bound) + (orEqual ? 1 : 0));
  }

  /** How many members pass a test that, once failed, fails for all later ones. */
  public int countWhile(Predicate<byte[]> below) {
    return members.countWhile((order, member) -> below.test(member));
  }

  /** Visits the ranks from {@code from} up to but without {@code to}, in either direction. */
  public void visit(int from, int to, boolean reversed, Visitor visitor) {
    RankedTree.Probe<byte[]> probe =
        (order, member) -> {
          visitor.visit(member, scoreOf(order));
          return true;
        };
    if (reversed) {
      members.visitReversed(from, to, probe);
    } else {
      members.visit(from, to, probe);
    }
  }

  /** Visits the ranks from {@code from} up to but without {@code to} until the probe fails. */
  public boolean visitWhile(int from, int to, Probe probe) {
    return members.visit(from, to, (order, member) -> probe.test(member, scoreOf(order)));
  }

  /** One step of a scan; see {@link ByteTable#scan}. */
  public long scan(long cursor, long count, Visitor visitor) {
    if (index == null || size() <= MAX_SIZE_SCANNED_WHOLE) {
      visit(0, size(), false, visitor);
      return 0;
    }
    return index.scan(cursor, count, found -> visitor.visit(found.key(), found.score()));
  }

  /** Adds a member that is known to be missing. */
  public void add(byte[] member, double score) {
    memberBytes += Bytes.heapBytes(member.length);
    insert(member, score);
    if (index == null && size() > MAX_UNINDEXED_SIZE) {
      ByteTable<ScoredMember> table = new ByteTable<>(seed);
      visit(0, size(), false, (each, its) -> table.put(each, new ScoredMember(each, its)));
      index = table;
    }
  }

  /** Gives a present member, whose score the caller has looked up, another score. */
  public void move(byte[] member, double oldScore, double newScore) {
    insert(members.removeAt(rank(member, oldScore)), newScore);
  }

  public boolean remove(byte[] member) {
    int rank;
    if (index == null) {
      rank = search(member);
    } else {
      ScoredMember found = index.remove(member);
      rank = found == null ? size() : rank(found.key(), found.score());
    }
    if (rank == size()) {
      return false;
    }
    record(REMOVE_RANKS).putLong(rank).putLong(1);
    removeFromTree(rank);
    return true;
  }

  /** Removes the ranks from {@code from} up to but without {@code to}: at least one. */
  public void removeRanks(int from, int to) {
    record(REMOVE_RANKS, (long) (to - from) * CHUNK_BYTES).putLong(from).putLong(to - from);
    if (index != null && to - from == size()) {
      members = emptyTree();
      index = null;
      memberBytes = 0;
      return;
    }
    for (int left = to - from; left > 0; left--) {
      byte[] member = removeFromTree(from);
      if (index != null) {
        index.remove(member);
      }
    }
  }

  @Override
  public ValueType<SortedSetValue> type() {
    return TYPE;
  }

  @Override
  public String encoding() {
    Probe isShort = (member, score) -> member.length <= RunEntries.LISTPACK_STRING_BYTES;
    return size() <= MAX_SIZE_SCANNED_WHOLE && visitWhile(0, size(), isShort)
        ? "listpack"
        : "skiplist";
  }

  @Override
  public boolean isEmpty() {
    return members.isEmpty();
  }

  @Override
  public long elementCount() {
    return size();
  }

  @Override
  public long heapBytes() {
    long indexBytes = index == null ? 0 : index.heapBytes() + (long) size() * SCORED_MEMBER_BYTES;
    return OBJECT_BYTES + members.heapBytes() + memberBytes + indexBytes;
  }

  @Override
  public long copyableBytes() {
    return OBJECT_BYTES + members.heapBytes() + (index == null ? 0 : index.heapBytes());
  }

  @Override
  public SortedSetValue fork() {
    return new SortedSetValue(this);
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case PUT -> put(fields.getBytes(), fields.getDouble());
      case REMOVE_RANKS -> {
        int from = fields.getInt();
        removeRanks(from, from + fields.getInt());
      }
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    visit(0, size(), false, (member, score) -> out.begin(PUT).putBytes(member).putDouble(score));
  }

  private void put(byte[] member, double score) {
    double oldScore = score(member);
    if (Double.isNaN(oldScore)) {
      add(member, score);
    } else {
      move(member, oldScore, score);
    }
  }

  private void insert(byte[] member, double score) {
    record(PUT).putBytes(member).putDouble(score);
    long order = orderOf(score);
    members.add(order, member);
    if (index != null) {
      index.put(member, new ScoredMember(member, scoreOf(order)));
    }
  }

  /** The rank of a member of a set without an index, or the size if it is missing. */
  private int search(byte[] member) {
    int rank = 0;
    while (rank < size() && !Arrays.equals(members.get(rank), member)) {
      rank++;
    }
    return rank;
  }

  private byte[] removeFromTree(int rank) {
    byte[] member = members.removeAt(rank);
    memberBytes -= Bytes.heapBytes(member.length);
    return member;
  }

  private static RankedTree<byte[]> emptyTree() {
    return new RankedTree<>(Arrays::compareUnsigned);
  }

  /** A long that sorts as the score does. Adding zero turns minus zero into zero. */
  private static long orderOf(double score) {
    return flipIfNegative(Double.doubleToRawLongBits(score + 0.0));
  }

  private static double scoreOf(long order) {
    return Double.longBitsToDouble(flipIfNegative(order));
  }

  private static long flipIfNegative(long bits) {
    return bits ^ ((bits >> 63) >>> 1);
  }
}
