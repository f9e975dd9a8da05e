package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.client.JobOptions;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The outbox under JPA's transaction manager, with Hibernate. */
@MillraceTest
class JpaOutboxTest {
  private static final JobOptions ANN = JobOptions.defaults().group("ann");

  @Entity(name = "purchase")
  static class Purchase {
    @Id long id = 1;
  }

  private static HikariDataSource database;
  private static LocalContainerEntityManagerFactoryBean jpa;

  MillraceServer server;
  private Shop shop;
  private TransactionTemplate transactions;

  @BeforeAll
  static void startHibernate() {
    database = Shop.newDatabase();
    jpa = new LocalContainerEntityManagerFactoryBean();
    jpa.setDataSource(database);
    jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    jpa.setManagedTypes(PersistenceManagedTypes.of(Purchase.class.getName()));
    jpa.getJpaPropertyMap().put("hibernate.hbm2ddl.auto", "create");
    jpa.afterPropertiesSet();
  }

  @AfterAll
  static void stopHibernate() {
    jpa.destroy();
    database.close();
  }

  @BeforeEach
  void open() {
    shop = new Shop(server, database);
    transactions = new TransactionTemplate(new JpaTransactionManager(jpa.getObject()));
  }

  @AfterEach
  void close() {
    shop.close();
  }

  @Test
  void aJobIsUndoneIfTheFlushAtTheCommitFails() {
    buy("first");
    assertThatThrownBy(() -> buy("duplicate")).isInstanceOf(DataIntegrityViolationException.class);

    assertThat(shop.sent()).containsExactly("first");
  }

  @Test
  void aNewTransactionOutlastsTheRollbackAroundIt() {
    TransactionTemplate apart = new TransactionTemplate(transactions.getTransactionManager());
    apart.setPropagationBehavior(PROPAGATION_REQUIRES_NEW);
    transactions.executeWithoutResult(
        transaction -> {
          shop.orders.add("rolled back");
          apart.executeWithoutResult(unused -> shop.orders.add("apart"));
          transaction.setRollbackOnly();
        });

    assertThat(shop.sent()).containsExactly("apart");
  }

  @Test
  void theJobsOfACommitsCallbacksFollowItsOwn() {
    server.on("JOB.MADD").fail("OOM no room");
    transactions.executeWithoutResult(
        unused -> {
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                  shop.orders.add("pack", ANN);
                }

                @Override
                public void afterCompletion(int status) {
                  shop.orders.add("ship", ANN);
                }
              });
          shop.orders.add("pay", ANN);
        });
    server.clearFaults();

    assertThat(shop.sent()).containsExactly("pay", "pack", "ship");
  }

  private void buy(String payload) {
    EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(jpa.getObject());
    transactions.executeWithoutResult(
        unused -> {
          shop.orders.add(payload);
          entities.persist(new Purchase());
        });
  }
}
