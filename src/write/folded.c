/* Folded stacks come out sorted without any line being stored.
 *
 * Under one parent, a node stands for two things: its own line, "name value", and the block of all lines
 * that start with "name;". No name holds a ';', so nothing else falls inside such a block, and sorting
 * those short texts among siblings sorts the whole output. */
#include "write/folded.h"

#include "analysis/stacks.h"
#include "write/writer.h"

typedef struct item {
    uint32_t node;
    bool is_block;
    size_t prefix_size; /* of the parent's path */
    sm_tree_mark mark;  /* all that has been split since it was queued has been written */
} item;

typedef struct writer {
    sm_tree tree;
    sm_error *error;
    SM_VEC(item) pending; /* the next to be written is last */
    sm_buffer path, left, right;
} writer;

static void spell(const writer *w, const item *it, sm_slice name, sm_buffer *text)
{
    sm_buffer_add(text, name);
    sm_buffer_char(text, it->is_block ? ';' : ' ');
    if (!it->is_block)
        sm_buffer_quotient(text, w->tree.nodes.at[it->node].self, w->tree.costs->measure.divisor);
}

/* Only where one name starts the other does it matter what follows, and then only for a value's length. */
static int compare_reversed(const void *left, const void *right, void *context)
{
    enum { MAX_VALUE_BYTES = 64 };
    writer *w = context;
    sm_slice a = sm_tree_name(&w->tree, ((const item *)left)->node),
             b = sm_tree_name(&w->tree, ((const item *)right)->node);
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
    SM_TRY(sm_tree_split(&w->tree, parent, w->error));
    const sm_tree *tree = &w->tree;
    size_t first = w->pending.count;
    bool has_prefix = false;
    for (uint32_t i = tree->nodes.at[parent].child_count; i--;) {
        uint32_t node = tree->nodes.at[parent].first_child + i;
        if (tree->nodes.at[node].size != (int64_t)sm_magnitude(tree->nodes.at[node].self))
            SM_TRY(SM_VEC_PUSH(&w->pending, (item){node, true, w->path.count, sm_tree_mark_end(tree)}));
        if (tree->nodes.at[node].self)
            SM_TRY(SM_VEC_PUSH(&w->pending, (item){node, false, w->path.count, sm_tree_mark_end(tree)}));
        sm_slice earlier = sm_tree_name(tree, node - (i > 0));
        has_prefix |= i && sm_slice_equal(sm_slice_head(sm_tree_name(tree, node), earlier.size), earlier);
    }
    /* The order of names is already that of the lines, unless one name starts another. */
    if (has_prefix && w->pending.count > first)
        qsort_r(w->pending.at + first, w->pending.count - first, sizeof(item), compare_reversed, w);
    return w->left.status ? w->left.status : w->right.status;
}

static sm_status write_all(writer *w, sm_output *output)
{
    SM_TRY(sm_stacks_check_size(w->tree.costs->profile, w->error));
    SM_TRY(push_children(w, 0));
    while (w->pending.count) {
        item it = w->pending.at[--w->pending.count];
        w->path.count = it.prefix_size;
        sm_tree_forget(&w->tree, it.mark);
        spell(w, &it, sm_tree_name(&w->tree, it.node), &w->path);
        SM_TRY(w->path.status);
        if (it.is_block) {
            SM_TRY(push_children(w, it.node));
        } else {
            sm_buffer_add(&output->text, sm_buffer_slice(&w->path));
            sm_buffer_char(&output->text, '\n');
            SM_TRY(sm_output_spill(output, w->error));
        }
    }
    return SM_OK;
}

sm_status sm_write_folded(sm_query *query, bool invert, sm_output *output)
{
    writer w = {.error = &query->user.error};
    sm_status status = sm_query_tree(query, invert, true, &w.tree);
    if (!status && w.tree.costs->measure.estimated)
        sm_warn(&query->warnings, "the input does not record exact costs for stacks; these are estimated");
    status = status ? status : write_all(&w, output);
    sm_tree_fini(&w.tree);
    SM_VEC_FINI(&w.pending);
    sm_buffer_fini(&w.path);
    sm_buffer_fini(&w.left);
    sm_buffer_fini(&w.right);
    return status;
}

static sm_status write_profile(const sm_write_job *job)
{
    return sm_write_folded(job->query, false, job->output);
}

const sm_writer sm_writer_folded = {"folded", SM_PATTERNS("*.folded", "*.collapsed"), SM_HOLDS_STACKS,
                                    write_profile};
