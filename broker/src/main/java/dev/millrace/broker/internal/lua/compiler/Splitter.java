package dev.millrace.broker.internal.lua.compiler;

import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Field;
import dev.millrace.broker.internal.lua.syntax.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Rewrites a function that is too large for one JVM method, marking subtrees and runs of statements
 * or fields as outlined, so that each method that remains is small enough for the JIT.
 *
 * <p>Size is measured in nodes, from the leaves up. An outlined subtree counts as one node.
 */
final class Splitter {
  /** A node takes up to about 30 bytes of code. */
  private static final int MAX_NODES = 200;

  /** The nodes so far in the tree that is being rewritten. */
  private int size;

  private Splitter() {}

  static List<Statement> split(List<Statement> body) {
    return new Splitter().block(body);
  }

  private List<Statement> block(List<Statement> body) {
    return sequence(body, this::statement, Statement.Outlined::new);
  }

  /** Rewrites each element, and outlines runs of them until the list fits beside its siblings. */
  private <T> List<T> sequence(
      List<T> elements, Function<T, T> rewrite, Function<List<T>, T> outline) {
    int siblings = size;
    List<T> runs = new ArrayList<>();
    List<T> run = new ArrayList<>();
    int runSize = 0;
    for (T element : elements) {
      size = 1;
      T rewritten = rewrite.apply(element);
      if (runSize + size > MAX_NODES && !run.isEmpty()) {
        runs.add(outline.apply(run));
        run = new ArrayList<>();
        runSize = 0;
      }
      run.add(rewritten);
      runSize += size;
    }
    if (runs.isEmpty() && (siblings + runSize <= MAX_NODES || runSize <= 1)) {
      size = siblings + runSize;
      return run;
    }
    runs.add(outline.apply(run));
    size = siblings;
    return sequence(runs, Function.identity(), outline);
  }

  private Statement statement(Statement statement) {
    if (statement instanceof Statement.Declare s) {
      size += s.variables().size();
      return new Statement.Declare(s.variables(), children(s.values()));
    } else if (statement instanceof Statement.DeclareFunction s) {
      size += s.function().upvalues().size();
    } else if (statement instanceof Statement.Assign s) {
      size += s.targets().size();
      return new Statement.Assign(
          s.targets().stream().map(this::inPlace).toList(), children(s.values()), s.line());
    } else if (statement instanceof Statement.Evaluate s) {
      return new Statement.Evaluate(inPlace(s.call()));
    } else if (statement instanceof Statement.Block s) {
      return new Statement.Block(block(s.body()));
    } else if (statement instanceof Statement.If s) {
      return new Statement.If(child(s.condition()), block(s.then()), block(s.otherwise()));
    } else if (statement instanceof Statement.While s) {
      return new Statement.While(child(s.condition()), block(s.body()), s.line());
    } else if (statement instanceof Statement.Repeat s) {
      return new Statement.Repeat(block(s.body()), child(s.condition()), s.line());
    } else if (statement instanceof Statement.NumericFor s) {
      size += s.bounds().size();
      return new Statement.NumericFor(
          s.variable(), children(s.bounds()), block(s.body()), s.line());
    } else if (statement instanceof Statement.GenericFor s) {
      size += s.variables().size() + 1;
      return new Statement.GenericFor(
          s.variables(), children(s.values()), block(s.body()), s.line());
    } else if (statement instanceof Statement.Return s) {
      // A tail call must stay in the method that returns.
      return new Statement.Return(
          s.values().size() == 1 ? List.of(inPlace(s.values().get(0))) : children(s.values()));
    }
    return statement;
  }

  private List<Expression> children(List<Expression> expressions) {
    return expressions.stream().map(this::child).toList();
  }

  /** Rewrites an expression, and outlines it if it does not fit beside its siblings. */
  private Expression child(Expression expression) {
    int siblings = size;
    size = 1;
    Expression rewritten = inPlace(expression);
    if (size > 1 && siblings + size > MAX_NODES) {
      size = siblings + 1;
      return new Expression.Outlined(rewritten);
    }
    size += siblings;
    return rewritten;
  }

  /** Rewrites the children of an expression, which itself stays where it is. */
  private Expression inPlace(Expression expression) {
    if (expression instanceof Expression.Index e) {
      return new Expression.Index(child(e.table()), child(e.key()), e.line());
    } else if (expression instanceof Expression.Call e) {
      return new Expression.Call(child(e.target()), e.method(), children(e.arguments()), e.line());
    } else if (expression instanceof Expression.Binary e) {
      return new Expression.Binary(e.operator(), child(e.left()), child(e.right()), e.line());
    } else if (expression instanceof Expression.Concat e) {
      return new Expression.Concat(children(e.pieces()), e.line());
    } else if (expression instanceof Expression.Not e) {
      return new Expression.Not(child(e.operand()));
    } else if (expression instanceof Expression.Negate e) {
      return new Expression.Negate(child(e.operand()), e.line());
    } else if (expression instanceof Expression.Length e) {
      return new Expression.Length(child(e.operand()), e.line());
    } else if (expression instanceof Expression.FirstValue e) {
      return new Expression.FirstValue(child(e.inner()));
    } else if (expression instanceof Expression.Table e) {
      return new Expression.Table(
          sequence(e.fields(), this::field, Field.Outlined::new), e.items(), e.keyed());
    } else if (expression instanceof Expression.Closure e) {
      size += e.function().upvalues().size();
    }
    return expression;
  }

  private Field field(Field field) {
    if (field instanceof Field.Item item) {
      return new Field.Item(child(item.value()), item.index(), item.open());
    }
    Field.Keyed keyed = (Field.Keyed) field;
    return new Field.Keyed(
        child(keyed.key()), child(keyed.value()), keyed.itemsBefore(), keyed.line());
  }
}
