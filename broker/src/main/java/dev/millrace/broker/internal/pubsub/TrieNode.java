package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The patterns anchored at one literal, and the ways on to longer literals. */
final class TrieNode {
  private static final TrieNode[] NO_CHILDREN = {};

  private byte[] labels = Bytes.EMPTY;
  private TrieNode[] children = NO_CHILDREN;
  private @Nullable Set<Topic> topics;

  /** Null rather than empty. */
  @Nullable Set<Topic> topics() {
    return topics;
  }

  boolean isEmpty() {
    return topics == null && labels.length == 0;
  }

  @Nullable TrieNode child(byte label) {
    int index = indexOf(label);
    return index < 0 ? null : children[index];
  }

  /** How many patterns are anchored at exactly this literal. */
  int countAt(byte[] literal) {
    TrieNode node = this;
    for (int i = 0; i < literal.length && node != null; i++) {
      node = node.child(literal[i]);
    }
    return node == null || node.topics == null ? 0 : node.topics.size();
  }

  void add(byte[] literal, Topic topic) {
    TrieNode node = this;
    for (byte label : literal) {
      TrieNode child = node.child(label);
      node = child == null ? node.addChild(label) : child;
    }
    if (node.topics == null) {
      node.topics = new LinkedHashSet<>(2);
    }
    node.topics.add(topic);
  }

  /** Removes the topic from below the first {@code depth} bytes, and prunes what that empties. */
  void remove(byte[] literal, int depth, Topic topic) {
    if (depth < literal.length) {
      int index = indexOf(literal[depth]);
      children[index].remove(literal, depth + 1, topic);
      if (children[index].isEmpty()) {
        removeChild(index);
      }
    } else if (topics != null && topics.remove(topic) && topics.isEmpty()) {
      topics = null;
    }
  }

  private int indexOf(byte label) {
    for (int index = 0; index < labels.length; index++) {
      if (labels[index] == label) {
        return index;
      }
    }
    return -1;
  }

  private TrieNode addChild(byte label) {
    int index = labels.length;
    labels = Arrays.copyOf(labels, index + 1);
    children = Arrays.copyOf(children, index + 1);
    labels[index] = label;
    children[index] = new TrieNode();
    return children[index];
  }

  private void removeChild(int index) {
    int last = labels.length - 1;
    labels[index] = labels[last];
    children[index] = children[last];
    labels = Arrays.copyOf(labels, last);
    children = Arrays.copyOf(children, last);
  }
}
