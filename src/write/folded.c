/* Folded stacks come out sorted without any line being stored.
 *
 * Under one parent, a node stands for two things: its own line, "name value", and the block of all lines
 * that start with "name;". No name holds a ';', so nothing else falls inside such a block, and sorting
 * those short texts among siblings sorts the whole output. */
#include "write/folded.h"

#include "analysis/frame_count.h"
#include "write/writer.h"

typedef struct item {
    uint32_t node;
    bool is_block;
    size_t prefix_size; /* of the parent's path */
} item;

typedef struct writer {
    const sm_tree *tree;
    SM_VEC(item) pending; /* the next to be written is last */
    sm_buffer path, left, right;
} writer;

static void spell(const writer *w, const item *it, sm_slice name, sm_buffer *text)
{
    sm_buffer_add(text, name);
    sm_buffer_char(text, it->is_block ? ';' : ' ');
    if (!it->is_block)
        sm_buffer_quotient(text, w->tree->self.at[it->node], w->tree->measure.divisor);
}

/* Only where one name starts the other does it matter what follows, and then only for a value's length. */
static int compare_reversed(const void *left, const void *right, void *context)
{
    enum { MAX_VALUE_BYTES = 64 };
    writer *w = context;
    sm_slice a = sm_tree_name(w->tree, ((const item *)left)->node),
             b = sm_tree_name(w->tree, ((const item *)right)->node);
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = memcmp(b.at, a.at, shared);
    if (order)
        return order;
    w->left.count = w->right.count = 0;
    spell(w, left, sm_slice_head(sm_slice_from(a, shared), MAX_VALUE_BYTES), &w->left);
    spell(w, right, sm_slice_head(sm_slice_from(b, shared), MAX_VALUE_BYTES), &w->right);
    return sm_slice_compare(sm_buffer_slice(&w->right), sm_buffer_slice(&w->left));
}

static sm_status push_children(writer *w, uint32_t parent)
{
    const sm_tree *tree = w->tree;
    const uint32_t *children = sm_tree_children(tree, parent);
    size_t first = w->pending.count;
    bool has_prefix = false;
    for (uint32_t i = sm_tree_child_count(tree, parent); i--;) {
        uint32_t node = children[i];
        if (sm_tree_child_count(tree, node))
            SM_TRY(SM_VEC_PUSH(&w->pending, (item){node, true, w->path.count}));
        if (tree->self.at[node])
            SM_TRY(SM_VEC_PUSH(&w->pending, (item){node, false, w->path.count}));
        sm_slice earlier = sm_tree_name(tree, i ? children[i - 1] : node);
        has_prefix |= i && sm_slice_equal(sm_slice_head(sm_tree_name(tree, node), earlier.size), earlier);
    }
    /* The order of names is already that of the lines, unless one name starts another. */
    if (has_prefix && w->pending.count > first)
        qsort_r(w->pending.at + first, w->pending.count - first, sizeof(item), compare_reversed, w);
    return w->left.status ? w->left.status : w->right.status;
}

static sm_status write_all(writer *w, sm_output *output, sm_error *error)
{
    SM_TRY(sm_frames_check_paths(w->tree, error));
    SM_TRY(push_children(w, 0));
    while (w->pending.count) {
        item it = w->pending.at[--w->pending.count];
        w->path.count = it.prefix_size;
        spell(w, &it, sm_tree_name(w->tree, it.node), &w->path);
        SM_TRY(w->path.status);
        if (it.is_block) {
            SM_TRY(push_children(w, it.node));
        } else {
            sm_buffer_add(&output->text, sm_buffer_slice(&w->path));
            sm_buffer_char(&output->text, '\n');
            SM_TRY(sm_output_spill(output, error));
        }
    }
    return SM_OK;
}

sm_status sm_write_folded(const sm_tree *tree, sm_output *output, sm_error *error)
{
    writer w = {.tree = tree};
    sm_status status = write_all(&w, output, error);
    SM_VEC_FINI(&w.pending);
    sm_buffer_fini(&w.path);
    sm_buffer_fini(&w.left);
    sm_buffer_fini(&w.right);
    return status;
}

static sm_status write_profile(const sm_write_job *job)
{
    sm_tree tree;
    sm_status status =
        sm_tree_build(&tree, job->profile, job->metric, &(sm_tree_options){.folded_names = true});
    if (!status)
        status = sm_write_folded(&tree, job->output, job->error);
    sm_tree_fini(&tree);
    return status;
}

const sm_writer sm_writer_folded = {"folded", SM_PATTERNS("*.folded", "*.collapsed"), SM_HOLDS_STACKS,
                                    write_profile};
