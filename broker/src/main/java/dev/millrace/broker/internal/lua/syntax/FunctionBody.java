package dev.millrace.broker.internal.lua.syntax;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function in the source, or the chunk itself. It does not change once it is parsed. */
public final class FunctionBody {
  final int line;
  final List<Variable> parameters = new ArrayList<>();
  final List<Variable> variables = new ArrayList<>();
  final List<Variable> upvalues = new ArrayList<>();
  List<Statement> statements = List.of();
  boolean variadic;
  @Nullable Variable argumentTable;
  int registers;
  int tokens;
  int height;

  // Set on the chunk itself.
  int chunkTokens;
  int chunkFunctions;

  FunctionBody(int line) {
    this.line = line;
  }

  public List<Variable> parameters() {
    return parameters;
  }

  public boolean isVariadic() {
    return variadic;
  }

  /** The implicit local {@code arg}, if it is used and holds the extra arguments. */
  public @Nullable Variable argumentTable() {
    return argumentTable != null && argumentTable.uses > 0 ? argumentTable : null;
  }

  /** Every variable that the function itself declares. */
  public List<Variable> variables() {
    return variables;
  }

  /** The variables of outer functions that this one, or one inside it, uses. */
  public List<Variable> upvalues() {
    return upvalues;
  }

  public List<Statement> statements() {
    return statements;
  }

  /** One more than the highest {@link Variable#register}. */
  public int registers() {
    return registers;
  }

  /** The length in tokens, without the functions inside. */
  public int tokens() {
    return tokens;
  }

  /** For the chunk itself: its length in tokens, with the functions inside. */
  public int chunkTokens() {
    return chunkTokens;
  }

  /** For the chunk itself: how many functions it has, at any depth. */
  public int chunkFunctions() {
    return chunkFunctions;
  }

  /** About how deep the tree is, and so how deep a walk over it recurses. */
  public int height() {
    return height;
  }
}
