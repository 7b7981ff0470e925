/* A dictionary by handle and name, which is swept of dead objects' notes each time that it has doubled. */
#include "object_notes.h"

#include "../auto/request.h"
#include "base/buffer.h"
#include "base/dict.h"

enum { FEWEST_TO_SWEEP = 64, MAX_NAMED = 8192 };

typedef struct note_key {
    uint64_t handle, name_hash; /* the second is 0 without a name */
} note_key;

typedef struct note {
    note_key key;
    sm_object_ref ref;
    sm_buffer text;
} note;

ZEND_TLS struct {
    SM_DICT(note_key) keys;
    SM_VEC(note) notes; /* numbered like the keys */
    size_t sweep_at;
} self;

static note_key key_of(const zend_object *object, sm_slice name)
{
    return (note_key){object->handle, name.size ? sm_hash_bytes(name.at, name.size) : 0};
}

static void sweep(void)
{
    size_t named = 0, kept = 0;
    for (size_t i = 0; i < self.notes.count; i++)
        named += self.notes.at[i].key.name_hash && sm_object_is_alive(self.notes.at[i].ref);
    SM_DICT_CLEAR(&self.keys);
    for (note *n = self.notes.at; n < self.notes.at + self.notes.count; n++) {
        bool is_wanted = sm_object_is_alive(n->ref) && (!n->key.name_hash || named-- <= MAX_NAMED);
        if (is_wanted && !SM_DICT_INTERN(&self.keys, &n->key, &(uint32_t){0}))
            self.notes.at[kept++] = *n;
        else
            sm_buffer_fini(&n->text);
    }
    self.notes.count = kept;
    self.sweep_at = 2 * kept;
}

void sm_object_note_set(zend_object *object, sm_slice name, sm_slice text)
{
    if (!object || !sm_request_may_be_sampled())
        return;
    note_key key = key_of(object, name);
    uint32_t row = SM_DICT_FIND(&self.keys, &key);
    if (row == SM_DICT_MISSING) {
        if (text.size && self.notes.count >= self.sweep_at + FEWEST_TO_SWEEP)
            sweep();
        if (!text.size || SM_VEC_RESERVE(&self.notes, self.notes.count + 1) ||
            SM_DICT_INTERN(&self.keys, &key, &row))
            return;
        self.notes.at[self.notes.count++] = (note){.key = key};
    }
    note *n = &self.notes.at[row];
    n->ref = sm_object_ref_of(object);
    n->text.count = 0;
    sm_buffer_add(&n->text, text);
}

sm_slice sm_object_note(const zend_object *object, sm_slice name)
{
    note_key key = object ? key_of(object, name) : (note_key){0};
    uint32_t row = SM_DICT_FIND(&self.keys, &key);
    bool is_its = row != SM_DICT_MISSING && sm_object_is_alive(self.notes.at[row].ref);
    return is_its ? sm_buffer_slice(&self.notes.at[row].text) : SM_SLICE("");
}

void sm_object_notes_end_request(void)
{
    for (size_t i = 0; i < self.notes.count; i++)
        sm_buffer_fini(&self.notes.at[i].text);
    SM_VEC_FINI(&self.notes);
    SM_DICT_FINI(&self.keys);
    self.sweep_at = 0;
}
