; Pairs made for this project. own.ref.json holds SME v4's results for them, with its default
; parameters. The order of the facts can change a result, so an edited pair needs a new one.

(vocabulary (cause relation 2) (implies relation 2) (and logical 2 commutative n-ary)
    (beats relation 2) (blocks relation 2) (carries relation 2) (chases relation 2)
    (diverts relation 2) (enters relation 2) (flees relation 2) (greater relation 2)
    (heats relation 2) (helps relation 2) (hides relation 2) (hires relation 2) (owns relation 2)
    (quarrels relation 2) (queues relation 2) (spreads relation 2) (r0 relation 2) (r1 relation 2)
    (r2 relation 2) (r3 relation 3) (falls relation 1) (rises relation 1)
    (married relation 2 symmetric) (near relation 2 symmetric) (sibling relation 2 symmetric)
    (s0 relation 2 symmetric) (s1 relation 2 symmetric) (part-of relation 2 ubiquitous)
    (bid function 1) (income function 1) (inflow function 1) (level function 1)
    (outflow function 1) (price function 1) (rate function 1) (size function 1)
    (spending function 1) (wealth function 1) (weight function 1) (f0 function 1) (f1 function 1)
    (f2 function 1) (dry attribute 1) (feared attribute 1) (furry attribute 1) (grey attribute 1)
    (heavy attribute 1) (long attribute 1) (red attribute 1) (rich attribute 1)
    (round attribute 1) (small attribute 1) (soft attribute 1) (wet attribute 1)
    (yellow attribute 1) (a0 attribute 1) (a1 attribute 1) (a2 attribute 1) (a3 attribute 1)
    (a4 attribute 1))

; Nested causes: the target lacks the outer one.
(pair traffic-network
  (base (cause (cause (blocks truck lane) (queues cars lane)) (diverts cars side-street))
        (carries lane cars) (heavy truck))
  (target (cause (blocks backup link) (queues packets link)) (carries link packets)))

; Different functions align under the same parents.
(pair seesaw-auction
  (base (cause (greater (weight adult) (weight child)) (beats adult child)) (heavy adult))
  (target (greater (bid dealer) (bid tourist)) (beats dealer tourist) (rich dealer)))

; Different functions without a shared parent: only `owns` aligns.
(pair orphan-functions
  (base (rises (weight calf)) (owns farmer calf))
  (target (falls (price share)) (owns banker share)))

; Functions of functions.
(pair bath-savings
  (base (cause (greater (rate (inflow tub)) (rate (outflow tub))) (rises (level tub)))
        (cause (rises (level tub)) (wet floor)))
  (target (cause (greater (rate (income family)) (rate (spending family))) (rises (wealth family)))))

; Functions pair one to one, so `size` cannot be both `price` and `weight`.
(pair one-function-two-roles
  (base (greater (size melon) (size plum)) (rises (size pumpkin)) (near melon pumpkin))
  (target (greater (price gold) (price tin)) (rises (weight cargo)) (near cargo gold)))

; Attributes alone.
(pair fruit-toys
  (base (red apple) (round apple) (small apple) (yellow banana) (long banana) (soft banana))
  (target (yellow ball) (round ball) (small ball) (red kite) (long bat) (yellow bat)))

; Appearance says dog to wolf, and structure says dog to hawk.
(pair looks-or-roles
  (base (cause (chases dog cat) (flees cat dog)) (furry dog) (grey dog) (small cat))
  (target (cause (chases hawk wolf) (flees wolf hawk)) (furry wolf) (grey wolf) (small hawk)))

; Symmetric relations, written the other way round in the target.
(pair in-laws-allies
  (base (married ann bob) (sibling bob cleo) (helps ann cleo) (rich ann))
  (target (married king queen) (sibling duke king) (helps queen duke)))

; A symmetric relation under a cause.
(pair neighbours-countries
  (base (cause (near smith jones) (quarrels smith jones)) (owns smith hedge)
        (cause (quarrels smith jones) (hires jones lawyer)))
  (target (cause (near south north) (quarrels north south)) (owns north river)))

; Two readings compete: the fox as hunter, or as prey.
(pair food-chain
  (base (cause (chases cat mouse) (flees mouse cat)) (small mouse) (hides mouse hole))
  (target (cause (chases hound fox) (flees fox hound)) (cause (chases fox hare) (flees hare fox))
          (small hare)))

; A commutative conjunction in another order, and a ubiquitous relation.
(pair fire-rumour
  (base (cause (and (dry forest) (enters spark forest)) (spreads spark forest))
        (part-of tree forest) (implies (part-of spark storm) (feared storm)))
  (target (and (enters rumour town) (dry town)) (spreads rumour town) (part-of pub town)))

(pair nothing-in-common
  (base (cause (heats sun pond) (rises (level fog))) (wet pond))
  (target (owns miser coin) (round coin) (greater (price coin) (price loaf))))

; Seeded random pairs. A related target has two thirds of the base's facts, renamed.
(pair flat-8-related
  (base (r2 b0 b2) (r2 b1 b0) (r2 b2 b0) (r3 b0 b1 b2) (r1 b1 b0) (r0 b2 b1) (r2 b1 b2) (a1 b2))
  (target (a4 t0) (r2 t1 t0) (a1 t0) (r2 t0 t1) (r0 t2 t1) (r2 t2 t0) (r1 t2 t0) (r3 t0 t2 t1)))

(pair flat-14-independent
  (base (a4 b1) (r1 b2 b0) (r2 b0 b1) (r3 b0 b2 b1) (a1 b1) (r3 b2 b0 b1) (a0 b1) (r3 b1 b0 b2)
    (r0 b1 b0) (r3 b2 b1 b0) (r1 b1 b2) (a4 b0) (a4 b2) (a1 b2))
  (target (a4 t1) (a0 t2) (a1 t2) (r0 t0 t2) (r1 t2 t1) (r0 t1 t0) (r2 t1 t0) (a0 t1) (a1 t0)
    (a3 t1) (r1 t1 t2) (r2 t0 t1) (r1 t0 t1) (r3 t2 t1 t0)))

(pair flat-22-related
  (base (r2 b3 b4) (a1 b1) (r3 b4 b2 b3) (a1 b2) (r1 b3 b4) (r2 b3 b2) (r2 b4 b3) (r0 b3 b0)
    (r0 b2 b0) (a4 b1) (r1 b3 b2) (r3 b1 b3 b2) (r3 b4 b1 b2) (r3 b2 b1 b3) (a1 b0) (r0 b2 b3)
    (r2 b4 b1) (a2 b2) (r1 b2 b1) (r3 b3 b1 b4) (r0 b0 b4) (a0 b0))
  (target (r3 t1 t4 t0) (a1 t2) (r1 t0 t4) (a0 t2) (r0 t4 t2) (r1 t0 t3) (r2 t0 t1) (a0 t1)
    (a4 t3) (r2 t0 t4) (a1 t0) (r0 t1 t4) (r1 t0 t2) (r2 t1 t0) (a1 t4) (r2 t1 t3) (r3 t1 t3 t4)
    (a0 t4) (r2 t2 t3) (a0 t3) (r0 t0 t2) (r1 t0 t1)))

(pair flat-30-independent
  (base (r1 b5 b3) (a1 b6) (a0 b2) (r1 b5 b4) (r2 b2 b3) (r2 b1 b2) (r0 b4 b6) (r2 b0 b3)
    (r2 b6 b0) (a2 b4) (a0 b6) (r1 b2 b5) (a3 b6) (a4 b5) (a0 b0) (r0 b2 b0) (r3 b4 b3 b6)
    (r2 b4 b1) (r1 b2 b0) (a3 b3) (a2 b3) (r2 b5 b3) (r3 b5 b0 b6) (r3 b5 b4 b6) (a1 b3) (a4 b2)
    (r2 b4 b3) (a3 b4) (r2 b3 b5) (r3 b5 b1 b6))
  (target (a2 t2) (r0 t1 t6) (r1 t3 t4) (r3 t0 t1 t4) (a0 t2) (a3 t6) (r1 t6 t0) (r0 t1 t4)
    (a4 t3) (a4 t0) (r3 t4 t5 t1) (r3 t5 t0 t4) (a4 t6) (r2 t4 t2) (r3 t0 t4 t6) (a1 t0)
    (r3 t2 t4 t6) (r3 t0 t3 t2) (a0 t6) (a1 t1) (r2 t0 t1) (r1 t1 t0) (r3 t0 t2 t1) (r2 t6 t4)
    (r0 t4 t1) (r3 t5 t0 t2) (r3 t3 t0 t1) (r2 t3 t4) (a0 t3) (r0 t4 t6)))

(pair symmetric-10-related
  (base (r1 b0 b1) (a1 b0) (s0 b2 b1) (r1 b1 b2) (a0 b1) (a0 b0) (r2 b0 b1) (s0 b0 b2) (a2 b1)
    (s1 b0 b1))
  (target (a2 t0) (s0 t2 t1) (s1 t0 t1) (a0 t0) (s1 t2 t0) (a2 t1) (r0 t1 t0) (r2 t0 t1) (a0 t1)
    (r2 t2 t0)))

(pair symmetric-16-independent
  (base (s0 b3 b1) (r3 b2 b1 b0) (r3 b2 b0 b1) (a0 b1) (a1 b2) (r0 b3 b0) (s1 b3 b2) (s0 b2 b0)
    (r2 b2 b3) (r1 b0 b3) (r0 b2 b1) (r2 b0 b1) (s1 b0 b2) (a2 b2) (s0 b1 b0) (s1 b1 b0))
  (target (r2 t2 t3) (s1 t2 t1) (a3 t0) (s0 t3 t2) (a3 t1) (r1 t1 t0) (s1 t2 t3) (r2 t0 t1)
    (s0 t1 t2) (r3 t2 t1 t3) (a0 t3) (s1 t1 t0) (r1 t3 t1) (a2 t3) (r3 t2 t0 t1) (a3 t2)))

(pair symmetric-20-related
  (base (r3 b2 b0 b3) (a1 b3) (a3 b2) (r1 b0 b4) (r2 b2 b3) (s1 b2 b4) (r0 b1 b2) (s1 b0 b3)
    (s0 b3 b4) (s0 b4 b0) (r0 b3 b2) (s0 b4 b1) (r2 b2 b0) (r3 b0 b1 b2) (a1 b2) (a2 b1)
    (s0 b0 b2) (a3 b0) (r0 b4 b3) (r3 b1 b0 b2))
  (target (r0 t0 t1) (r2 t3 t2) (s0 t0 t1) (r0 t0 t3) (s0 t0 t4) (r0 t1 t0) (s0 t1 t4)
    (r3 t3 t2 t0) (a2 t1) (r2 t3 t0) (s1 t2 t0) (s0 t1 t2) (s0 t2 t4) (a3 t3) (r1 t4 t2)
    (s0 t2 t3) (a2 t4) (r3 t4 t2 t3) (r3 t4 t3 t0) (r0 t1 t4)))

(pair symmetric-26-independent
  (base (r2 b5 b3) (r0 b4 b5) (s0 b2 b4) (r0 b5 b2) (s1 b4 b2) (a3 b2) (a0 b4) (a3 b1) (r1 b0 b4)
    (s1 b2 b1) (r3 b1 b5 b0) (r1 b2 b1) (a3 b0) (r3 b0 b5 b2) (s0 b0 b5) (a1 b5) (a2 b4)
    (s1 b1 b3) (r0 b1 b4) (s0 b5 b1) (a4 b3) (r1 b3 b4) (r3 b0 b1 b5) (r3 b2 b3 b5) (r2 b5 b2)
    (s0 b3 b0))
  (target (a4 t3) (r3 t1 t5 t0) (r3 t1 t3 t2) (s1 t3 t2) (s0 t4 t3) (r3 t5 t1 t0) (a2 t1)
    (r3 t4 t1 t5) (s0 t4 t1) (r0 t3 t2) (s1 t1 t4) (r1 t1 t4) (r0 t2 t3) (r2 t5 t0) (a1 t1)
    (a4 t4) (r2 t4 t0) (a0 t3) (s1 t2 t4) (a3 t1) (s0 t2 t1) (a2 t3) (a1 t0) (a3 t3) (s0 t0 t5)
    (s1 t3 t5)))

(pair nested-8-related
  (base (cause (r2 b2 b1) (r0 b2 b1)) (greater (f1 b0) (f1 b2))
    (cause (a1 b2) (greater (f1 b0) (f1 b2))) (cause (r1 b1 b0) (a1 b2)) (r2 b2 b1) (r0 b2 b1)
    (r1 b1 b0) (a1 b2))
  (target (r1 t0 t2) (r2 t2 t1) (a1 t1) (greater (f2 t2) (f2 t1)) (r0 t1 t0) (r1 t2 t0)
    (cause (r1 t0 t2) (a1 t1)) (a2 t2)))

(pair nested-12-independent
  (base (a4 b0) (greater (f0 b0) (f0 b2)) (r2 b0 b1) (cause (a1 b2) (a4 b1)) (a1 b2) (a3 b1)
    (r1 b0 b2) (a4 b2) (a4 b1) (a1 b0) (cause (r1 b2 b1) (a1 b0)) (r1 b2 b1))
  (target (greater (f0 t1) (f0 t2)) (greater (f0 t0) (f0 t1)) (greater (f0 t2) (f0 t0))
    (implies (r0 t2 t1) (greater (f0 t2) (f0 t0))) (greater (f2 t1) (f2 t0)) (a2 t2)
    (implies (greater (f0 t2) (f0 t0)) (a4 t2)) (r3 t1 t0 t2) (a4 t2) (r0 t2 t1)
    (cause (greater (f0 t2) (f0 t0)) (r0 t2 t1)) (greater (f2 t2) (f2 t0))))

(pair nested-18-related
  (base (a3 b1) (r2 b3 b1) (r1 b0 b3) (a4 b3) (cause (r1 b3 b2) (greater (f0 b2) (f0 b1)))
    (implies (implies (a2 b0) (r1 b0 b2)) (r1 b3 b2))
    (implies (greater (f2 b2) (f2 b1)) (r1 b0 b2)) (a2 b0) (r1 b3 b2) (greater (f2 b0) (f2 b3))
    (greater (f2 b2) (f2 b1)) (cause (r2 b3 b1) (a2 b0)) (greater (f0 b2) (f0 b1))
    (implies (a2 b0) (r1 b0 b2)) (r2 b1 b2) (greater (f0 b2) (f0 b3)) (r1 b0 b2) (r0 b1 b3))
  (target (greater (f0 t3) (f0 t1)) (r1 t3 t1) (r0 t0 t1) (greater (f1 t0) (f1 t3))
    (implies (a2 t3) (r1 t3 t2)) (cause (r1 t1 t2) (greater (f1 t2) (f1 t0)))
    (greater (f0 t0) (f0 t1)) (a2 t3) (a4 t1) (greater (f1 t2) (f1 t0))
    (cause (greater (f1 t0) (f1 t3)) (r1 t3 t1)) (greater (f1 t2) (f1 t1)) (a0 t1)
    (implies (implies (a2 t3) (r1 t3 t2)) (r1 t1 t2)) (r1 t1 t2)
    (implies (greater (f0 t2) (f0 t0)) (r1 t3 t2)) (r2 t0 t2) (r2 t2 t3)))

(pair nested-24-independent
  (base (r1 b4 b0) (cause (a2 b1) (greater (f2 b3) (f2 b4))) (r0 b1 b5) (r0 b5 b2)
    (cause (r3 b0 b5 b3) (greater (f2 b3) (f2 b4)))
    (cause (cause (r3 b3 b4 b1) (r0 b5 b2)) (a0 b1)) (greater (f2 b3) (f2 b4))
    (cause (r0 b5 b2) (greater (f0 b4) (f0 b2))) (greater (f1 b2) (f1 b0))
    (cause (greater (f2 b3) (f2 b4)) (a0 b1)) (greater (f2 b3) (f2 b5))
    (cause (r3 b0 b5 b3) (cause (r3 b3 b4 b1) (r0 b5 b2))) (a3 b3)
    (implies (r3 b3 b4 b1) (cause (r3 b3 b4 b1) (r0 b5 b2))) (a0 b1) (a0 b5) (r3 b3 b4 b1)
    (r3 b0 b5 b3) (r3 b2 b3 b1) (greater (f1 b3) (f1 b1)) (implies (r3 b3 b4 b1) (r1 b4 b0))
    (a2 b1) (cause (r3 b3 b4 b1) (r0 b5 b2)) (greater (f0 b4) (f0 b2)))
  (target (greater (f2 t3) (f2 t2)) (r3 t0 t5 t4) (r0 t2 t1) (r3 t5 t2 t3)
    (cause (greater (f1 t1) (f1 t3)) (a3 t4)) (r1 t4 t0) (greater (f1 t1) (f1 t3)) (r3 t2 t0 t5)
    (a4 t2) (greater (f2 t4) (f2 t1)) (a0 t3) (r3 t3 t5 t0) (greater (f1 t1) (f1 t0))
    (implies (greater (f1 t1) (f1 t0)) (r2 t5 t2)) (r0 t1 t5) (a2 t1)
    (implies (a0 t0) (greater (f2 t3) (f2 t2))) (r2 t4 t0)
    (implies (greater (f2 t3) (f2 t2)) (r0 t2 t1))
    (implies (greater (f1 t1) (f1 t3)) (greater (f1 t1) (f1 t0))) (r1 t2 t5) (r2 t5 t2) (a0 t0)
    (a3 t4)))
