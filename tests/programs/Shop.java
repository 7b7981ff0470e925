package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

/** For the fixtures of JFR: two threads that compute, allocate, and fight over two kinds of lock. */
public class Shop {
    static final Object till = new Object();
    static final ReentrantLock shelf = new ReentrantLock();
    static volatile Object kept;

    static class Pricer {
        static int price(int depth, IntUnaryOperator tax) {
            int sum = 0;
            for (int i = 0; i < 200_000; i++)
                sum += tax.applyAsInt(i ^ sum);
            return depth == 0 ? sum : sum + price(depth - 1, tax);
        }

        static int price(int depth) {
            return price(depth, amount -> amount % 7);
        }
    }

    static void bestellübersicht() {
        List<long[]> rows = new ArrayList<>();
        for (int i = 0; i < 400; i++)
            rows.add(new long[64]);
        kept = rows;
    }

    static void serve() {
        for (long end = System.nanoTime() + 1_500_000_000; System.nanoTime() < end; bestellübersicht()) {
            synchronized (till) {
                kept = Pricer.price(3);
            }
            shelf.lock();
            kept = Pricer.price(9);
            shelf.unlock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread clerk = new Thread(Shop::serve, "clerk");
        clerk.start();
        serve();
        clerk.join();
    }
}
